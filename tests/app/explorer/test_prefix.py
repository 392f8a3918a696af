import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from playwright.sync_api import expect

PREFIX = "/team/words"


@pytest.fixture(scope="module")
def proxy(client):
    """A client for a proxy that strips its prefix, tells the server nothing of it, and knows no other path."""

    class Stripping(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith(PREFIX + "/"):
                self.send_error(404)
                return
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {"content-type": "application/json"}
            response = client.request(self.command, self.path.removeprefix(PREFIX), content=body, headers=headers)
            self.send_response(response.status_code)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.content)

        def do_POST(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Stripping) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with httpx2.Client(base_url=f"http://127.0.0.1:{server.server_port}") as proxied:
            yield proxied
        server.shutdown()


def test_the_explorer_and_the_api_page_work_under_a_prefix(visit, proxy):
    page = visit(proxy, f"{PREFIX[1:]}/#/analogies?a=man&b=king&c=woman")
    expect(page.locator("main")).to_contain_text("queen")
    page.get_by_role("link", name="API", exact=True).click()
    page.get_by_text("Whether the server is up").click()
    with page.expect_response(lambda response: response.url.endswith("/health")) as tried:
        page.get_by_role("button", name="Execute").click()
    assert (tried.value.url, tried.value.json()) == (str(proxy.base_url.join(f"{PREFIX}/health")), {"status": "ok"})
