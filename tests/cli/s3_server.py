"""moto's S3 server on two ports of 127.0.0.1, which it prints. The second port can misbehave.

On either, /_stats gives the counts so far, and /_faults?share=0.05 sets how many requests fail.
Every version of an object that ever becomes visible is saved under the folder given.
"""

import io
import itertools
import json
import logging
import random
import socket
import sys
import threading
from collections import Counter
from pathlib import Path
from urllib.parse import parse_qs

from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends
from moto.server import create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

s3 = create_backend_app("s3")
stats, lock, numbers = Counter(), threading.Lock(), itertools.count()
faults = {"share": 0.0, "only": ""}
chance = random.Random(1)


def control(request):
    if request.path == "/_faults":
        faults.update(share=float(request.args["share"]), only=request.args.get("only", ""))
    counts = json.dumps(stats)
    if "reset" in request.args:
        stats.clear()
    return Response(counts)


def save_version(request):
    bucket, _, key = request.path[1:].partition("/")
    stored = s3_backends[DEFAULT_ACCOUNT_ID]["aws"].get_object(bucket, key) if key else None
    if stored is not None:
        path = Path(sys.argv[1], str(next(numbers)), bucket, key)
        path.parent.mkdir(parents=True)
        path.write_bytes(stored.value)


def answer(request, is_watched):
    request.get_data()  # A client that dies halfway gets no further.
    request.environ["wsgi.input"] = io.BytesIO(request.get_data())
    with lock:
        response = Response.from_app(s3, request.environ, buffered=True)
        query = parse_qs(request.query_string.decode(), keep_blank_values=True)
        writes = "uploadId" in query if request.method == "POST" else "partNumber" not in query
        if is_watched and request.method in ("PUT", "POST") and writes:
            save_version(request)
    return response


def fault_for(request):
    with lock:
        stats["requests"] += 1
        if faults["only"] not in request.full_path or chance.random() >= faults["share"]:
            return None
        stats["faults"] += 1
        return chance.choice(["throttle", "error", "drop", "half"])


def serving(is_watched):
    def application(environ, start_response):
        request = Request(environ)
        if request.path.startswith("/_"):
            return control(request)(environ, start_response)
        fault = fault_for(request) if is_watched else None
        if fault in ("throttle", "error"):
            code, status = ("SlowDown", 503) if fault == "throttle" else ("InternalError", 500)
            request.get_data()
            body = (
                f"<?xml version='1.0'?><Error><Code>{code}</Code><Message>Later</Message></Error>"
            )
            return Response(body, status)(environ, start_response)
        response = Response() if fault == "drop" else answer(request, is_watched)
        body = response.get_data()
        if fault == "half":
            body = body[: len(body) // 2]
        if is_watched and request.method == "GET" and response.status_code in (200, 206):
            with lock:
                kind = "listed" if request.query_string else "fetched"
                stats[f"{kind} {request.path.split('/')[1]}"] += len(body)
                stats["longest"] = max(stats["longest"], len(body))
        if fault:
            head = f"HTTP/1.1 {response.status}\r\n{response.headers}"
            connection = environ["werkzeug.socket"]
            connection.sendall(head.encode() + body if body else b"")
            connection.shutdown(socket.SHUT_RDWR)
        return response(environ, start_response)

    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.port


if __name__ == "__main__":
    logging.disable()
    print(serving(False), serving(True), flush=True)
    sys.stdin.read()
