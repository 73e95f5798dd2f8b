"""An imitation of the few requests of Azure's Blob service that GDAL makes, on 127.0.0.1."""

import contextlib
import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

DATE = "Mon, 02 Jan 2023 00:00:00 GMT"


def tag_of(data):
    return hashlib.sha256(data).hexdigest()[:16]


def listing(blobs, prefix, delimiter):
    entries = {}
    for name, data in sorted(blobs.items()):
        if not name.startswith(prefix):
            continue
        if delimiter and (end := name.find(delimiter, len(prefix))) >= 0:
            folder = name[: end + 1]
            entries[folder] = f"<BlobPrefix><Name>{escape(folder)}</Name></BlobPrefix>"
        else:
            entries[name] = (
                f"<Blob><Name>{escape(name)}</Name><Properties><Last-Modified>{DATE}"
                f"</Last-Modified><Etag>{tag_of(data)}</Etag><Content-Length>{len(data)}"
                "</Content-Length></Properties></Blob>"
            )
    return (
        f'<?xml version="1.0"?><EnumerationResults><Prefix>{escape(prefix)}</Prefix>'
        f"<Blobs>{''.join(entries.values())}</Blobs><NextMarker/></EnumerationResults>"
    ).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def serve(self):
        url = urlsplit(self.path)
        name = "/".join(unquote(url.path).split("/")[3:])  # After the account and the container.
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            status, data, headers = self.answer(name, dict(parse_qsl(url.query)), body)
        self.send_response(status)
        for key, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_GET = do_HEAD = do_PUT = do_DELETE = serve

    def answer(self, name, query, body):
        blobs, blocks, action = self.server.blobs, self.server.blocks, query.get("comp")
        if action == "list":
            return 200, listing(blobs, query.get("prefix", ""), query.get("delimiter")), {}
        if action == "block":
            blocks[name, query["blockid"]] = body
            return 201, b"", {}
        if self.command == "PUT":
            if action == "blocklist":
                chosen = re.findall("<Latest>(.*?)</Latest>", body.decode())
                body = b"".join(blocks.pop((name, block)) for block in chosen)
            blobs[name] = (blobs[name] if action == "appendblock" else b"") + body
            self.server.versions.append((name, blobs[name]))
            return 201, b"", {}
        if name not in blobs:
            return 404, b"", {}
        if self.command == "DELETE":
            del blobs[name]
            return 202, b"", {}
        data = blobs[name]
        headers = {"Last-Modified": DATE, "ETag": f'"{tag_of(data)}"'}
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            first, last = int(wanted[1]), min(int(wanted[2]), len(data) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
            return 206, data[first : last + 1], headers
        return 200, data, headers


@contextlib.contextmanager
def running_container():
    """Its `versions` are the blobs that became visible, in order. `connection` has a dummy key."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.blobs, server.blocks, server.versions, server.lock = {}, {}, [], threading.Lock()
        server.connection = (
            "DefaultEndpointsProtocol=http;AccountName=dummy;AccountKey=ZHVtbXk=;"
            f"BlobEndpoint=http://127.0.0.1:{server.server_port}/dummy;"
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
