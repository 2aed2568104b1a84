// Looks up an existing Application Insights resource, and changes nothing.

param name string

resource component 'Microsoft.Insights/components@2020-02-02' existing = {
  name: name
}

output workspaceId string = component.properties.WorkspaceResourceId
output location string = component.location
