"""A bookshop's JSON API. It prints its port and then serves on it."""

import json
import logging
from urllib.parse import parse_qsl
from wsgiref.simple_server import WSGIRequestHandler, make_server

from bookshop import catalog, checkout, currency
from bookshop.errors import NotFound

ROUTES = {
    "/search": lambda query: catalog.best_match(query["title"]),
    "/rating": lambda query: catalog.rating(query["isbn"]),
    "/quote": lambda query: checkout.quote(query["isbn"], query.get("coupon")),
    "/rate": lambda query: currency.rate(query["to"]),
}


def application(environ, start_response):
    path = environ["PATH_INFO"]
    try:
        status, body = "200 OK", ROUTES[path](dict(parse_qsl(environ["QUERY_STRING"])))
    except NotFound as error:
        status, body = "404 Not Found", {"error": str(error)}
    except Exception:
        logging.exception("GET %s failed", path)
        status, body = "500 Internal Server Error", {"error": "internal error"}
    start_response(status, [("Content-Type", "application/json")])
    return [json.dumps(body).encode()]


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *_):
        pass


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with make_server("127.0.0.1", 0, application, handler_class=QuietHandler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
