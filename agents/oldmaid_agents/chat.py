"""`chat:MODEL` and `chat:FILE.toml`: a language model on any OpenAI-compatible server."""

import contextlib
import importlib.util
import json
import os
import re
import sys
import time
import weakref
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple

from oldmaid import AgentError, InputError, TextAgent
from oldmaid.agents.text_agent import Reply
from oldmaid.agents.transcript import Author
from oldmaid_agents.formats import model_file
from oldmaid_agents.formats.model_file import ModelSettings

CONCURRENCY = 8
# The waits double up to the longest, so the tries span half a minute, or two under a rate limit.
TRIES, RATE_LIMITED_TRIES = 8, 20
FIRST_WAIT, LONGEST_WAIT, LONGEST_WAIT_ASKED_FOR = 0.5, 8, 120  # seconds

ONLY_REASONING = "it was all reasoning, with no answer after it"
_REFUSED = "it was a refusal"
# Each `finish_reason` that is the model's own doing, and why its answer must not be read.
_ENDINGS = {
    **dict.fromkeys(["stop", "eos", "eos_token", "stop_sequence", "end_turn", "tool_calls"]),
    **dict.fromkeys(["length", "model_length", "max_tokens"], "it was cut off, so be briefer"),
    **dict.fromkeys(["content_filter", "refusal"], "it was withheld"),
}
_FILTERED = re.compile(
    r"(?i)content.?(?:filter|policy|management)|usage (?:polic|guidelines)|safety reasons"
    r"|data.?inspection.?failed"
)
_SHORTEST_SECRET = 4  # characters


def is_named(source: str) -> bool:
    """`chat:play` is not a model if the user has a module `chat` that defines `play`."""
    kind, colon, model = map(str.strip, source.partition(":"))
    if kind.lower() != "chat" or not colon:
        return False
    module = PathFinder.find_spec("chat", [*sys.path, str(Path.cwd())])
    code = Path(module.origin).read_text("latin-1") if module and module.origin else ""
    defined = re.findall(r"(?m)^(?:def |class |from \S+ import (?:\w+ as )?)?(\w+)", code)
    return _is_file(model) or model.partition(".")[0] not in defined


def chat_agent(name: str) -> TextAgent:
    """`name` is a model as its server names it, or a model file."""
    if not name:
        raise InputError("name a model after chat:, as its server does, or a FILE.toml")
    if not importlib.util.find_spec("openai"):
        raise InputError("a chat model needs one more package: pip install openai")
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    given = model_file.read(path) if _is_file(name) else ModelSettings(model=name)
    if not (
        given.base_url or os.environ.get("OPENAI_API_KEY") or os.environ.get("OPENAI_BASE_URL")
    ):
        raise InputError(f"chat:{name} needs OPENAI_BASE_URL, OPENAI_API_KEY or both to be set")
    server = _Server(given)
    agent = TextAgent(server.ask, CONCURRENCY, name=f"chat:{name}")
    # The transcript is of the model, whatever its file is called.
    agent.author = Author(f"chat:{given.model}", True, server.settings, given.same_as)
    transcript = given.transcript and path.parent / os.path.expanduser(given.transcript)  # noqa: PTH111
    agent.use(agent.prompt, transcript or None)
    return agent


def _is_file(name: str) -> bool:
    return name.lower().endswith(".toml")


class _Failure(NamedTuple):
    """A request that brought no answer of the model's."""

    status: int | None  # None if nothing came, or it came with status 200
    cause: str
    retry_after: float = 0

    @property
    def tries(self) -> int:
        if self.status == 429:
            return RATE_LIMITED_TRIES
        return TRIES if self.status in (None, 408, 409) or (self.status or 0) >= 500 else 1


class _Server:
    """One model on one server. Without a `base_url`, the `OPENAI_` variables name the server."""

    def __init__(self, given: ModelSettings) -> None:
        self._given, base_url = given, given.base_url
        self._address_from = "base_url" if base_url else "OPENAI_BASE_URL"
        self._key_from = "the variable that api_key_env names" if base_url else "OPENAI_API_KEY"
        variable = given.api_key_env if base_url else "OPENAI_API_KEY"
        self._key = os.environ.get(variable, "").strip() if variable else ""
        # A key may have been written in place of its variable, so no message names that.
        if given.api_key_env and not self._key:
            raise InputError(f"{self._key_from} is not set")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self._key_from} holds characters that no key has")
        address = base_url or os.environ.get("OPENAI_BASE_URL", "https://usual")
        if not re.fullmatch(r"(?i)https?://\S+", address):
            raise InputError(
                f"{self._address_from} must be an address such as http://127.0.0.1:8080/v1"
            )
        self._client = self._connect()
        weakref.finalize(self, self._client.close)
        url = self._client.base_url  # its user, password and query may be secret
        settings = {
            "model": given.model,
            "base_url": f"{url.scheme}://{url.netloc.decode()}{url.path}".rstrip("/"),
            "system": given.system or None,
            "request": given.request,
        }
        self.settings: dict[str, Any] = json.loads(self._kept(json.dumps(settings)))

    def _connect(self) -> Any:
        import openai

        # A server on one's own machine needs no key, but the client insists on one.
        key, base_url = self._key or "no-key-was-given", self._given.base_url
        headers: dict[str, Any] = {}
        if base_url:  # the client would send it what the variables hold for another server
            custom = re.findall(r"(?m)^\s*(.*?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
            names = ["OpenAI-Organization", "OpenAI-Project", *custom]
            headers = {name: openai.Omit() for name in names if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {key}"
        try:
            return openai.OpenAI(
                api_key=key, base_url=base_url, max_retries=0, default_headers=headers
            )
        except Exception as error:  # whose message may quote a password in the address
            cause = type(error).__name__
            raise InputError(f"{self._address_from} cannot be used: {cause}") from None

    def ask(self, prompt: str) -> Reply:
        tried = 1
        while isinstance(outcome := self._try(prompt), _Failure):
            if tried >= outcome.tries or outcome.retry_after > LONGEST_WAIT_ASKED_FOR:
                raise AgentError(self._described(outcome))
            time.sleep(max(outcome.retry_after, min(FIRST_WAIT * 2 ** (tried - 1), LONGEST_WAIT)))
            tried += 1
        return outcome

    def _try(self, prompt: str) -> Reply | _Failure:
        import openai

        given, messages = self._given, [{"role": "user", "content": prompt}]
        if given.system:
            messages.insert(0, {"role": "system", "content": given.system})
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=given.model, messages=messages, extra_body=given.request
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            return _Failure(None, f"{error} {error.__cause__ or ''}")
        body = text = self._kept(response.text)
        with contextlib.suppress(ValueError):
            body = json.loads(text)
        status, cause = response.status_code, _message_in(body)
        # A 403 in the same words may be about the account, and so about every prompt.
        if status == 400 and _FILTERED.search(text):
            return Reply("", _REFUSED)
        if status < 300:
            with contextlib.suppress(LookupError, TypeError, AttributeError):  # it has no choice
                if isinstance(outcome := _reply(body), Reply):
                    return outcome
                cause = outcome
            # A gateway gives its provider's status in the body.
            status = 429 if re.search(r'"code":\s*"?429\b', text) else None
        asked = re.fullmatch(r"\d+(\.\d+)?", response.headers.get("Retry-After", ""))
        return _Failure(status, cause, float(asked[0]) if asked else 0)

    def _described(self, failure: _Failure) -> str:
        server = f"the server at {self._client.base_url.netloc.decode()}"
        if failure.status == 401:  # its message may quote a part of the key
            if self._key:
                return f"{server} refused the key in {self._key_from}"
            return f"{server} wants a key, in {self._key_from}"
        cause = " ".join(self._hidden(failure.cause).split())[:300]
        if failure.status == 404:
            return f"{server} has no such model, or {self._address_from} is wrong ({cause})"
        if failure.status:
            return f"{server} gave status {failure.status} ({cause})"
        return f"{server} gave no answer ({cause})"

    def _hidden(self, text: str) -> str:
        """The text without the key. One of a letter or two is in any text, and is no secret."""
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text

    def _kept(self, text: str) -> str:
        """`_hidden`, for JSON that is read and stored. A stand-in key such as `none` is a word."""
        return text if re.fullmatch(r"[A-Za-z-]{0,12}|\d{0,12}", self._key) else self._hidden(text)


def _reply(completion: Any) -> Reply | str:
    """The model's answer, or why this is none."""
    choice = completion["choices"][0]
    ending = choice.get("finish_reason")
    if error := completion.get("error") or choice.get("error"):
        return _message_in(error)
    if ending not in _ENDINGS:
        return f"its finish_reason was {ending}"
    if not (_ENDINGS[ending] or choice.get("message")):
        return "its choice had no message"
    message = choice.get("message") or {}
    content, refusal = message.get("content"), message.get("refusal")
    text = _text_in(content, "text")
    reasoning = _text_in(message.get("reasoning_content") or message.get("reasoning"), "text")
    if isinstance(content, list):
        reasoning += _text_in(content, "thinking")
        refusal = refusal or _text_in(content, "refusal")
    fault = _REFUSED if refusal else _ENDINGS[ending]
    if reasoning and not (fault or text.strip()):
        fault = ONLY_REASONING
    tokens = (completion.get("usage") or {}).get("total_tokens") or 0
    return Reply(text or refusal or "", fault, int(tokens), reasoning, completion.get("model"))


def _text_in(content: Any, kind: str) -> str:
    """Content is text, or a list of parts. A part holds more content under the name of its kind."""
    if not content or isinstance(content, str):
        return content or ""
    parts = (part for part in content if part.get("type", kind) == kind)
    return "".join(_text_in(part.get(kind), "text") for part in parts)


def _message_in(error: Any) -> str:
    """An error of an unusual shape is given whole. So is one with a provider's own, as metadata."""
    if isinstance(error, list) and len(error) == 1:
        return _message_in(error[0])
    if isinstance(error, dict) and not error.get("metadata"):
        inner = error.get("message") or error.get("error")
        return _message_in(inner) if inner else str(error)
    return str(error)
