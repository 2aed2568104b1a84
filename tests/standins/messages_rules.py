"""What the Messages API rejects, written down apart from the product's own beliefs."""

from dataclasses import dataclass
from typing import NamedTuple


class ModelFacts(NamedTuple):
    input_usd: float
    output_usd: float
    context_tokens: int = 1_000_000
    output_tokens: int = 128_000
    effort: bool = True


MODELS = {
    "claude-opus-5-5": ModelFacts(4, 20),
    "claude-sonnet-5-5": ModelFacts(2, 10),
    "claude-sonnet-4-6": ModelFacts(3, 15),
    "claude-haiku-5-5": ModelFacts(0.10, 0.50),
    "claude-haiku-4-5": ModelFacts(1, 5, 200_000, 64_000, effort=False),
}
ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}
FIELDS = {"model", "max_tokens", "messages", "system", "stream", "output_config", "thinking"}
FIELDS |= {"metadata", "stop_sequences", "tools", "tool_choice", "cache_control", "service_tier"}
EFFORTS = ("low", "medium", "high", "xhigh", "max")
UNSUPPORTED_KEYWORDS = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}


@dataclass(frozen=True)
class Status:
    """An HTTP error instead of a stream."""

    code: int
    message: str = "Something went wrong"
    retry_after: float | str | None = None
    error_code: str | None = None

    @property
    def type(self):
        other = "api_error" if self.code >= 500 else "invalid_request_error"
        return ERROR_TYPES.get(self.code, other)


def check_request(body, structured_output):
    for field in ("model", "max_tokens", "messages"):
        if field not in body:
            return Status(400, f"{field}: Field required")
    if body["model"] not in MODELS:
        return Status(404, f"model: {body['model']}")
    problem = next(_problems(body, MODELS[body["model"]], structured_output), None)
    return Status(400, problem) if problem else None


def _problems(body, model, structured_output):
    # This covers temperature, top_p and top_k, which current models refuse.
    for field in body.keys() - FIELDS:
        yield f"{field}: Extra inputs are not permitted"
    if type(body["max_tokens"]) is not int or not 1 <= body["max_tokens"] <= model.output_tokens:
        yield f"max_tokens: must be an integer from 1 to {model.output_tokens}"
    roles = [message["role"] for message in body["messages"]]
    if not roles or set(roles) - {"user", "assistant"}:
        yield "messages: at least one is required, and a role is user or assistant"
    elif roles[-1] == "assistant":
        yield "This model does not support assistant message prefill"
    if any(not message["content"] for message in body["messages"]):
        yield "messages: content must be non-empty"
    if body.get("thinking", {"type": "adaptive"}).get("type") != "adaptive":
        yield "thinking: only adaptive thinking is supported"
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "tool_choice: forced tool use is not supported"
    yield from _output_problems(body.get("output_config", {}), model, structured_output)


def _output_problems(config, model, structured_output):
    for field in config.keys() - {"effort", *(["format"] if structured_output else [])}:
        yield f"output_config.{field}: Extra inputs are not permitted"
    if "effort" in config and not (model.effort and config["effort"] in EFFORTS):
        yield "This model does not support that effort"
    if "format" in config:
        if config["format"].get("type") != "json_schema":
            yield "output_config.format.type: Input should be 'json_schema'"
        yield from _schema_problems(config["format"]["schema"])


def _schema_problems(schema):
    for keyword in schema.keys() & UNSUPPORTED_KEYWORDS:
        yield f"output_config.format.schema: {keyword} is not supported"
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        yield "output_config.format.schema: additionalProperties must be false"
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for part in [*inner, *([schema["items"]] if "items" in schema else [])]:
        yield from _schema_problems(part)
