using 'main.bicep'

param targets = [
  {
    name: 'shop-api'
    repository: 'github:OWNER/NAME'
    resource: '/subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.Insights/components/NAME'
    service: 'CLOUD-ROLE-NAME'
  }
]

param readerAppId = readEnvironmentVariable('READER_APP_ID', '')
param writerAppId = readEnvironmentVariable('WRITER_APP_ID', '')
param notify = []
param senders = []
param settings = {}

param environmentName = readEnvironmentVariable('AZURE_ENV_NAME')
param location = readEnvironmentVariable('AZURE_LOCATION')
param operators = filter([readEnvironmentVariable('AZURE_PRINCIPAL_ID', '')], id => !empty(id))

// Secrets come from the environment, so that this file can be committed.
param readerSecret = readEnvironmentVariable('READER_SECRET', '')
param writerSecret = readEnvironmentVariable('WRITER_SECRET', '')
param modelSecret = readEnvironmentVariable('MODEL_SECRET', '')
