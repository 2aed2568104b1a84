// tracemend's own logs, apart from the telemetry that it sweeps, and the alerts on its health.

import { target } from '../types.bicep'

param location string
param suffix string
param targets target[]
param notify string[]

resource workspace 'Microsoft.OperationalInsights/workspaces@2023-09-01' = {
  name: 'tracemend-logs-${suffix}'
  location: location
  properties: { sku: { name: 'PerGB2018' }, retentionInDays: 30 }
}

resource insights 'Microsoft.Insights/components@2020-02-02' = {
  name: 'tracemend-logs-${suffix}'
  location: location
  kind: 'web'
  properties: { Application_Type: 'web', WorkspaceResourceId: workspace.id, DisableLocalAuth: true }
}

resource people 'Microsoft.Insights/actionGroups@2023-01-01' = {
  name: 'tracemend-operators'
  location: 'global'
  properties: {
    enabled: true
    groupShortName: 'tracemend'
    emailReceivers: [
      for (address, i) in notify: { name: 'operator-${i}', emailAddress: address, useCommonAlertSchema: true }
    ]
  }
}

var swept = map(filter(targets, one => !(one.?paused ?? false)), one => one.name)
var events = 'traces | extend line = parse_json(message) | extend event = tostring(line.event)'
var expected = 'print name = dynamic(${string(swept)}) | mv-expand name to typeof(string) | where isnotempty(name)'
var succeeded = '${events} | where event == "sweep_succeeded" | distinct name = tostring(line.target)'

var rules = [
  {
    name: 'poison'
    description: 'A message was refused or given up on. `tracemend status` shows its cause.'
    window: 'PT15M'
    query: '${events} | where event in ("message_poisoned", "poison_not_recorded") | project timestamp'
  }
  {
    name: 'sweeps-stopped'
    description: 'A target has had no successful sweep for three hours. Run `tracemend doctor`.'
    window: 'PT3H'
    query: '${expected} | join kind=leftanti (${succeeded}) on name'
  }
]

resource health 'Microsoft.Insights/scheduledQueryRules@2023-12-01' = [
  for rule in rules: {
    name: 'tracemend-${rule.name}'
    location: location
    properties: {
      description: rule.description
      enabled: true
      severity: 2
      scopes: [insights.id]
      evaluationFrequency: 'PT15M'
      windowSize: rule.window
      autoMitigate: true
      // A workspace that was made a moment ago does not know its tables yet.
      skipQueryValidation: true
      criteria: {
        allOf: [{ query: rule.query, timeAggregation: 'Count', operator: 'GreaterThan', threshold: 0 }]
      }
      actions: { actionGroups: [people.id] }
    }
  }
]

output insightsName string = insights.name
