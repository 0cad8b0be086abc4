import gzip
import io
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from catint_dask.errors import CatintError

HTML = {"Content-Type": "text/html"}
CLOSING = {"Connection": "close"}  # or wget may send its next request as the socket closes
SITE = {
    "/plain": (200, HTML, b"<title>Plain</title><p>Ordinary words"),
    "/moved": (301, {"Location": "/again"}, b"Moved"),
    "/again": (302, {"Location": "there?q=1"}, b"Moved"),
    "/there?q=1": (200, HTML, b"<p>At the end of the road"),
    "/folder": (301, {"Location": "/folder/"}, b""),
    "/folder/": (200, HTML, b"<p>Index"),
    "/loop": (302, {"Location": "/loop2"}, b""),
    "/loop2": (302, {"Location": "/loop"}, b""),
    "/gone": (404, HTML, b"<p>Not found"),
    "/image": (200, {"Content-Type": "image/png"}, b"\x89PNG"),
    "/latin": (200, {"Content-Type": "text/html; charset=ISO-8859-1"}, "“Café”".encode("cp1252")),
    "/japanese": (200, HTML, "<meta charset=Shift_JIS><p>日本語のページ".encode("shift_jis")),
    "/unlabelled": (200, HTML, "<p>Это страница про новые книги и журналы".encode("cp1251")),
    "/zipped": (200, {**HTML, "Content-Encoding": "gzip"}, gzip.compress(b"<p>Packed")),
    "/notes": (200, {"Content-Type": "text/plain"}, b"a <b> c"),
    "/deep": (200, HTML, b"<div>" * 50_000 + b"x"),
    "/catalog.csv.gz?key=secret": (200, {}, gzip.compress(b"id,category\n1,A\n")),
}
TEXTS = {
    "/plain": "Ordinary words",
    "/moved": "At the end of the road",
    "/folder": "Index",
    "/latin": "“Café”",
    "/japanese": "日本語のページ",
    "/unlabelled": "Это страница про новые книги и журналы",
    "/zipped": "Packed",
    "/notes": "a <b> c",
    **dict.fromkeys(["/loop", "/gone", "/image", "/deep"], ""),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = SITE.get(self.path, SITE["/gone"])
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body), **CLOSING}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is absent")
def test_export_then_wget_then_join(site, catint, read, save, tmp_path):
    rows = "".join(f"{path},{site}{path},A,Listed\n" for path in TEXTS)
    catalog = save("catalog.csv", "id,url,category,text\n" + rows)
    assert catint("export", catalog, "-o", tmp_path / "urls.txt").status == 0
    wget = "wget --no-config --no-proxy -q -i urls.txt --warc-file crawl -O pages.tmp --tries 1"
    subprocess.run(wget.split(), cwd=tmp_path, check=False, timeout=60)

    found = read(catalog, crawl=(str(tmp_path / "crawl.warc.gz"),))

    texts = {key: text for key, (_, text, _) in found.documents.items()}
    assert texts == {path: f"Listed\n{text}".strip() for path, text in TEXTS.items()}
    assert found.documents["/plain"][0] == "Plain"
    assert "no page in the crawl: 4" in found.problems


def test_a_catalog_on_a_web_server_keeps_its_key_out_of_the_facts(site, read):
    found = read(f"{site}/catalog.csv.gz?key=secret")
    assert list(found.documents) == ["1"]
    assert "secret" not in str(found.facts)


def archive(*records, packed=True):
    writer = WARCWriter(content := io.BytesIO(), gzip=packed)
    for url, kind, status, headers, body, about in records:
        http = StatusAndHeaders(status, list(headers.items()), "HTTP/1.1") if status else None
        writer.write_record(
            writer.create_warc_record(
                url, kind, io.BytesIO(body), len(body), http_headers=http, warc_headers_dict=about
            )
        )
    return content.getvalue()


def listing(*names):
    urls = [f"https://www.{name}.example/" for name in names]
    return pa.table({"id": names, "url": urls, "category": ["A"] * len(names)})


DIGEST = {"WARC-Payload-Digest": "sha1:SAME"}
PAGE = ("http://a.example", "response", "200 OK", HTML, b"<p>First", DIGEST)


def test_redirects_and_revisits_cross_files(read, save, tmp_path, monkeypatch):
    monkeypatch.setattr("catint_dask.pipeline.reading.inputs._FILES_PER_TASK", 1)
    save("crawl/1.warc.gz", archive(PAGE, (*PAGE[:4], b"<p>Second", {})))
    moved = ("http://b.example", "response", "301 Moved", {"Location": "//c.example"}, b"", {})
    seen = ("http://c.example", "revisit", "200 OK", HTML, b"", DIGEST)
    save("crawl/2.warc", archive(moved, seen, packed=False))
    text = ("http://d.example", "conversion", None, {}, b"Words", {"Content-Type": "text/plain"})
    save("crawl/3.warc.wet.gz", archive(text))
    save("crawl/index.cdx", "not a crawl")
    found = read(listing(*"abcde"), crawl=[tmp_path / "crawl"])
    assert [found.documents[key][1] for key in "abcde"] == ["First", "First", "First", "Words", ""]


@pytest.mark.parametrize("packed", [True, False])
def test_a_crawl_cut_inside_a_record_is_an_error(packed, read, save):
    one, two = archive(PAGE, packed=packed), archive(PAGE, PAGE, packed=packed)
    for size in range(len(one) + 3, len(two) - 8, 11):
        with pytest.raises(CatintError, match=r"cut off|damaged"):
            read(listing("a"), crawl=(str(save(f"{size}.warc", two[:size])),))


def test_a_crawl_needs_urls_and_records(read, save):
    with pytest.raises(CatintError, match="--destination-url"):
        read(listing("a").drop_columns("url"), crawl=(str(save("a.warc", archive(PAGE))),))
    with pytest.raises(CatintError, match="not a WARC"):
        read(listing("a"), crawl=(str(save("b.warc", "id,category\n")),))
