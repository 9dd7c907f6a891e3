"""One loopback server that speaks for Vertex AI, the Gemini API, OpenAI and Anthropic.

    with ModelServer() as server:
        model = build_model(Settings(**server.settings("vertex")), space)
        server.findings = [{"path": "a.py", "line": 3, "message": "This divides by zero."}]

By default it finds nothing, upholds every claim and distils no lesson. `script` queues replies
that come first: text, a dict to send as JSON, `Text`, `Calls`, `Failure`, `Blocked`, `Raw`,
`Silence`, `HangUp`, or a function from the `Request` to any of these.
"""

import json
import re
import threading
import zlib
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import certifi

from app.settings import Settings

KEY = "loopback-model-key"
SIGNATURE = "c2ln+/8="
INPUT_TOKENS, OUTPUT_TOKENS = 1_000, 100


@dataclass
class Text:
    text: str
    cut_off: bool = False


class Calls(list):
    """Tool calls, each a name and its arguments."""

    def __init__(self, *calls):
        super().__init__(calls)


@dataclass
class Failure:
    status: int
    retry_after: int | None = None
    message: str = "The loopback server was told to fail."


@dataclass
class Raw:
    body: bytes
    content_type: str = "application/json"


class Blocked:
    """The provider's content filter stops the request, with HTTP 200."""


class Silence:
    """No answer until the server closes."""


class HangUp:
    """The connection closes with no answer."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    text: str = field(init=False)
    """Every string in the request: instructions, prompt and tool results."""

    def __post_init__(self):
        self.text = "\n".join(_strings(self.body))

    @property
    def asks_for(self):
        """`findings`, `verdicts`, `lessons`, `rule`, `places`, `answer`, `rejects` or `ok`."""
        return re.search(r'(?:Reply with JSON:|Say) \{"(\w+)"', self.text)[1]

    def handle(self, words):
        """The id under which the prompt offers the precedent that has these words."""
        found = re.search(rf"^\[(P\w+)\] .*{re.escape(words)}", self.text, re.MULTILINE)
        return found[1] if found else words

    def line(self, path, number):
        shown = self.text.partition(f"File {json.dumps(path, ensure_ascii=False)}")[2]
        rows = shown.partition("\nFile ")[0]
        found = [re.search(rf"^{number} {m}\|(.*)", rows, re.MULTILINE) for m in ("[+ ]", "-")]
        return next((row[1] for row in found if row), None)


class ModelServer:
    def __init__(self):
        self.requests = []
        self.findings = []
        """Each needs `path`, `line` and `message`, and is made to the request that shows its line.
        `precedents` may hold words of a precedent's title, or its source, in place of its id."""
        self.lessons = []
        """Each needs `rule`, and `evidence` or `bad` copied from the material."""
        self.rule = {"rule": ""}
        """The reply when it is asked to write a rule. By default it declines."""
        self.refuted = []
        """A claim with any of these words is refuted, as is a swept line with one."""
        self.answer = "The precedents say so."
        self.always = None
        """The reply to whatever is not scripted, such as `Failure(503)`."""
        self._script = deque()
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def settings(self, provider="vertex"):
        common = {"provider": provider, "model_base_url": self.url}
        if provider == "vertex":
            return {**common, "google_cloud_project": "shop", "vertex_token": KEY}
        if provider == "openai":
            common |= {"model_base_url": f"{self.url}/v1", "model": "local-model"}
        return {**common, "model_api_key": KEY}

    def environment(self, provider="vertex"):
        fields = Settings.model_fields
        return {fields[name].alias: value for name, value in self.settings(provider).items()}

    def script(self, *replies):
        self._script.extend(replies)

    def reply_to(self, request):
        self.requests.append(request)
        try:
            reply = self._script.popleft()
        except IndexError:
            reply = self.always or self.usual
        reply = reply() if isinstance(reply, type) else reply
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Silence):
            self._closing.wait()
        reply = json.dumps(reply) if type(reply) in (dict, list) else reply
        return Text(reply) if isinstance(reply, str) else reply

    def usual(self, request):
        if "embed" in request.path.lower() or request.path.endswith(":predict"):
            return Raw(json.dumps(_embeddings(request)).encode())
        claims = re.findall(r'^(\d+)\. ".*?", (?:removed )?line \d+: (.*)', request.text, re.M)
        return {
            "findings": lambda: {"findings": [*self._remarks(request)]},
            "verdicts": lambda: {"verdicts": [self._verdict(*claim) for claim in claims]},
            "lessons": lambda: {"lessons": [_with_handles(x, request) for x in self.lessons]},
            "rule": lambda: self.rule,
            "places": lambda: {"places": [*self._places(request)]},
            "answer": lambda: {
                "answer": self.answer,
                "precedents": re.findall(r"^\[(P\w+)\]", request.text, re.MULTILINE)[:1],
            },
            # Unreadable on purpose, so that the wording of a member's reply decides.
            "rejects": dict,
            "ok": lambda: {"ok": True},
        }[request.asks_for]()

    def _remarks(self, request):
        for finding in self.findings:
            quote = finding.get("quote") or request.line(finding["path"], finding["line"])
            if quote is not None:
                yield _with_handles({"severity": "major", "quote": quote, **finding}, request)

    def _places(self, request):
        for number, code in enumerate(re.findall(r"^\d+ >\|(.*)", request.text, re.M), 1):
            same = not any(words in code for words in self.refuted)
            yield {"number": number, "why": "It fails the same way.", "same_defect": same}

    def _verdict(self, number, message):
        verdict = "refuted" if any(words in message for words in self.refuted) else "holds"
        return {
            "claim": int(number),
            "reason": "Checked.",
            "verdict": verdict,
            "fix_is_right": True,
        }


def trust_one_certificate(folder, monkeypatch):
    """Each call loads the trusted certificates, which takes longer than the rest of a test."""
    ending = "-----END CERTIFICATE-----"
    first = Path(certifi.where()).read_text().partition(ending)[0] + ending
    (folder / "trusted.pem").write_text(first)
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "trusted.pem"))
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.model.reply_to(Request(self.path, headers, body))
        if isinstance(reply, Failure):
            error = {"code": reply.status, "message": reply.message, "type": "error"}
            wait = {} if reply.retry_after is None else {"Retry-After": reply.retry_after}
            self._send(Raw(json.dumps({"error": error}).encode()), reply.status, wait)
        elif isinstance(reply, Raw):
            self._send(reply)
        elif not isinstance(reply, Silence | HangUp):
            wire = _openai if "/chat/" in self.path else _anthropic
            wire = _google if ":generateContent" in self.path else wire
            self._send(Raw(json.dumps(wire(reply, body)).encode()))

    def _send(self, raw, status=200, headers=None):
        described = {"Content-Type": raw.content_type, "Content-Length": len(raw.body)}
        try:
            self.send_response(status)
            for name, value in {**described, **(headers or {})}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(raw.body)
        except ConnectionError:
            pass  # The client gave up or was killed, as some tests intend.

    def log_message(self, *_):
        pass


def _google(reply, _):
    if isinstance(reply, Blocked):
        return {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    if isinstance(reply, Calls):
        calls = (
            {"id": f"c{n}", "name": name, "args": args} for n, (name, args) in enumerate(reply)
        )
        parts = [{"functionCall": call, "thoughtSignature": SIGNATURE} for call in calls]
    else:
        parts = [{"text": reply.text}] if reply.text else []
    finish = "MAX_TOKENS" if getattr(reply, "cut_off", False) else "STOP"
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
        "usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS},
    }


def _openai(reply, body):
    message, finish = {"role": "assistant", "content": None}, "content_filter"
    if isinstance(reply, Calls):
        finish = "tool_calls"
        message["tool_calls"] = [
            {"id": f"c{n}", "type": "function", "function": {"name": f, "arguments": json.dumps(a)}}
            for n, (f, a) in enumerate(reply)
        ]
    elif isinstance(reply, Text):
        message["content"], finish = reply.text, "length" if reply.cut_off else "stop"
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 1,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {**usage, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS},
    }


def _anthropic(reply, body):
    content, finish = [], "refusal"
    if isinstance(reply, Calls):
        finish = "tool_use"
        content = [
            {"type": "tool_use", "id": f"c{n}", "name": name, "input": args}
            for n, (name, args) in enumerate(reply)
        ]
    elif isinstance(reply, Text):
        content = [{"type": "text", "text": reply.text}]
        finish = "max_tokens" if reply.cut_off else "end_turn"
    return {
        "id": "reply",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content,
        "stop_reason": finish,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _embeddings(request):
    """Texts that share words get vectors that are close."""

    def vector(given):
        hashes = [zlib.crc32(w.encode()) % 64 for w in "\n".join(_strings(given)).lower().split()]
        return [float(hashes.count(slot)) for slot in range(64)]

    body = request.body
    if "instances" in body:
        found = [vector(instance["content"]) for instance in body["instances"]]
        return {"predictions": [{"embeddings": {"values": values}} for values in found]}
    if "content" in body:
        return {"embedding": {"values": vector(body["content"]["parts"])}}
    if "requests" in body:
        return {"embeddings": [{"values": vector(r["content"]["parts"])} for r in body["requests"]]}
    data = [{"index": n, "embedding": vector(text)} for n, text in enumerate(body["input"])]
    return {"data": data, "model": body["model"], "usage": {"prompt_tokens": 1, "total_tokens": 1}}


def _with_handles(said, request):
    lists = {k: [*map(request.handle, said[k])] for k in ("precedents", "replaces") if k in said}
    same = {"same_as": request.handle(said["same_as"])} if "same_as" in said else {}
    return {**said, **lists, **same}


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
