"""The stand-in record system on a port of its own, listed for the site under test."""

from contextlib import contextmanager
from threading import Thread
from wsgiref.simple_server import WSGIRequestHandler

from django.core.servers.basehttp import ThreadedWSGIServer

from diagnosis.integrations.systems import RecordSystem
from lexmed.demo.standin.server import StandIn


class Quiet(WSGIRequestHandler):
    def log_message(self, *details):
        pass


class Watched(StandIn):
    """It notes what it is asked, and a test may answer some paths in its place."""

    def __init__(self, *addresses):
        super().__init__(*addresses)
        self.asked, self.instead = [], {}

    def answer(self, request):
        self.asked.append(request)
        return self.instead.get(request.path, super().answer)(request)

    @property
    def system(self):
        return RecordSystem(**self.listing)


@contextmanager
def record_system(lexmed="http://testserver", host="127.0.0.1"):
    with ThreadedWSGIServer(("127.0.0.1", 0), Quiet) as server:
        stand_in = Watched(f"http://{host}:{server.server_port}", lexmed)
        server.set_app(stand_in)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield stand_in
        finally:
            server.shutdown()
