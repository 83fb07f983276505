from io import BytesIO

from lexmed.operations.chunked import with_length


def test_a_chunked_body_past_the_limit_is_refused():
    statuses = []
    environ = {"HTTP_TRANSFER_ENCODING": "chunked", "wsgi.input": BytesIO(b"12345")}
    with_length(None, 4)(environ, lambda status, headers: statuses.append(status))
    assert statuses == ["413 Content Too Large"]
