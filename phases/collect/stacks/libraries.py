"""Whose code a frame is, judged from the telemetry alone.

Fingerprints are built on these lists, so changing one changes a stored format.
"""

import re
from enum import IntEnum

from shared.contracts.events import Runtime


class Origin(IntEnum):
    OWN = 0
    INSTALLED = 1
    """In a package folder, but not a known library: it may be the application's own package."""
    LIBRARY = 2
    RUNTIME = 3


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_RUNTIME_NAMESPACES = {
    "dotnet": _names("System Interop Internal Microsoft.Win32 Microsoft.CSharp Microsoft.FSharp"),
    "java": _names("java javax jdk sun com.sun kotlin kotlinx scala groovy android dalvik libcore"),
}
_LIBRARY_NAMESPACES = {
    "dotnet": _names("""
        Microsoft.ApplicationInsights Microsoft.AspNet Microsoft.AspNetCore Microsoft.Azure
        Microsoft.Data Microsoft.EntityFrameworkCore Microsoft.Extensions Microsoft.Graph
        Microsoft.Identity Microsoft.IdentityModel Microsoft.Owin Microsoft.Rest
        Microsoft.WindowsAzure Amazon Autofac AutoMapper Azure Castle Confluent CsvHelper Dapper
        FluentValidation Google Grpc Hangfire HotChocolate MailKit MassTransit MediatR MimeKit Mono
        MongoDB MySql MySqlConnector Newtonsoft NHibernate NLog Npgsql NServiceBus NUnit
        OpenTelemetry Oracle Polly Quartz RabbitMQ Refit RestSharp Sentry Serilog SixLabors
        StackExchange Swashbuckle Xunit YamlDotNet
    """),
    "java": _names("""
        androidx ch.qos com.amazonaws com.android.internal com.azure com.fasterxml com.google.common
        com.google.gson com.google.inject com.google.protobuf com.microsoft.applicationinsights
        com.microsoft.azure com.microsoft.sqlserver com.mongodb com.mysql com.zaxxer feign io.grpc
        io.lettuce io.micrometer io.micronaut io.netty io.opentelemetry io.quarkus io.reactivex
        io.undertow io.vertx jakarta junit net.bytebuddy okhttp3 okio oracle org.apache org.aspectj
        org.eclipse.jetty org.glassfish org.h2 org.hibernate org.jboss org.jooq org.json org.junit
        org.mockito org.postgresql org.slf4j org.springframework org.thymeleaf org.yaml reactor
        redis.clients retrofit2 software.amazon
    """),
}
_LIBRARY_PACKAGES = {
    "python": _names("""
        _pytest aiohttp anyio asgiref asyncpg azure azure_functions_runtime azure_functions_worker
        boto3 botocore celery click dateutil django fastapi flask google grpc gunicorn httpcore
        httpx jinja2 kombu marshmallow numpy opencensus opentelemetry pandas pluggy psycopg psycopg2
        pydantic pydantic_core pymongo pymysql redis requests rest_framework sentry_sdk sqlalchemy
        starlette tenacity tornado typer urllib3 uvicorn werkzeug wrapt yaml
    """),
    "node": _names("""
        @apollo @aws-sdk @azure @fastify @grpc @hapi @nestjs @opentelemetry @prisma @sentry
        applicationinsights axios bluebird body-parser express fastify graphql ioredis knex koa
        koa-compose lodash mongodb mongoose mssql mysql2 next pg pg-pool pg-protocol raw-body react
        react-dom redis router rxjs sequelize tedious ts-node tslib typeorm undici zod
    """),
}
_PACKAGE = re.compile(r"/(?:site-packages|dist-packages|node_modules)/(?=([^/]++))")
_PYTHON_RUNTIME = re.compile(
    r"^/<|/lib(?:64)?/python[\d.]++t?/|/python(?:\d++|/[\d.]++/x\d\d)/lib/"
    r"|/azure-functions-host/|/azure_functions_(?:worker|runtime)/",
    re.IGNORECASE,
)
_LAUNCHER = re.compile(r"/bin/\.?[^/.]++$|\.exe/__main__\.py$|-script\.py$")
_NODE_RUNTIME = re.compile(
    r"^/(?:node:|internal/|native$|<anonymous>$)|/azure-functions-host/|/worker-bundle\.js$"
    r"|^/(?:node|events|module|timers|net|fs|vm|domain|_\w++)\.js$"
)


def origin(runtime: Runtime, owner: str, file: str | None) -> Origin:
    if runtime in _RUNTIME_NAMESPACES:
        return _by_namespace(runtime, owner)
    if not file:
        return Origin.RUNTIME
    path = "/" + file.replace("\\", "/")
    if packages := _PACKAGE.findall(path):
        return Origin.LIBRARY if packages[-1] in _LIBRARY_PACKAGES[runtime] else Origin.INSTALLED
    if runtime == "python":
        if _PYTHON_RUNTIME.search(path):
            return Origin.RUNTIME
        return Origin.LIBRARY if _LAUNCHER.search(path) else Origin.OWN
    return Origin.RUNTIME if _NODE_RUNTIME.search(path) else Origin.OWN


def is_library(runtime: Runtime, owner: str, file: str | None) -> bool:
    return origin(runtime, owner, file) is not Origin.OWN


def _by_namespace(runtime: Runtime, owner: str) -> Origin:
    if not owner:
        return Origin.RUNTIME
    parts = owner.split(".", 3)
    prefixes = {".".join(parts[:length]) for length in (1, 2, 3)}
    if prefixes & _RUNTIME_NAMESPACES[runtime]:
        return Origin.RUNTIME
    return Origin.LIBRARY if prefixes & _LIBRARY_NAMESPACES[runtime] else Origin.OWN
