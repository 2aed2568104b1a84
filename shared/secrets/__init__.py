"""Finding secrets: redacted for good in telemetry and logs, masked reversibly in source."""
