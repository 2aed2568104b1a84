name: tracemend
infra:
  provider: bicep
  path: infra
  module: main
# One package, three apps. Each app's TRACEMEND_PHASE picks its functions.
services:
  collect:
    project: .
    language: python
    host: function
  analyze:
    project: .
    language: python
    host: function
  publish:
    project: .
    language: python
    host: function
