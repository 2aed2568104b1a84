// One phase's identity, which may read its one secret and write logs.

import { roles } from 'roles.bicep'

param location string
param name string
param vaultName string
@description('Empty if the phase needs none.')
#disable-next-line secure-secrets-in-params // Only its name.
param secretName string
param insightsName string

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  location: location
}

resource secret 'Microsoft.KeyVault/vaults/secrets@2023-07-01' existing = if (!empty(secretName)) {
  name: '${vaultName}/${empty(secretName) ? 'none' : secretName}'
}

resource insights 'Microsoft.Insights/components@2020-02-02' existing = {
  name: insightsName
}

resource readSecret 'Microsoft.Authorization/roleAssignments@2022-04-01' = if (!empty(secretName)) {
  scope: secret
  name: guid(secret.id, identity.id)
  properties: {
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.secretsUser)
  }
}

resource writeLogs 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: insights
  name: guid(insights.id, identity.id)
  properties: {
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.metricsPublisher)
  }
}

output name string = identity.name
output principalId string = identity.properties.principalId
output vaultReference string = '@Microsoft.KeyVault(VaultName=${vaultName};SecretName=${secretName})'
