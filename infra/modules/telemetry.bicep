// A module's scope cannot come from a look-up, but it can from a parameter: hence this step.

param workspaceId string
param principalId string

var parts = split(workspaceId, '/')

module workspace 'workspace.bicep' = {
  scope: resourceGroup(parts[2], parts[4])
  name: 'tracemend-workspace-${uniqueString(workspaceId, principalId)}'
  params: { name: parts[8], principalId: principalId }
}

output guid string = workspace.outputs.guid
