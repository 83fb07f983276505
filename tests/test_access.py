"""Every URL, as every role, with every method."""

import re
from collections import defaultdict
from importlib import import_module

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from tests.access import ANYONE, FURTHER_PEOPLE, MARKER

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
EVERYBODY = ANYONE | set(FURTHER_PEOPLE)
BOOKKEEPING = ("accounts_auditentry", "django_session", "rate_limits", "api_usage")


def routes(patterns, namespace="root"):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, pattern.namespace or namespace)
        else:
            yield namespace, pattern.name


def names_by_namespace():
    found = defaultdict(set)
    for namespace, name in routes(get_resolver().url_patterns):
        found[namespace].add(name)
    return found


def attempt(cookies, method, path, headers):
    """The response and the tables that were written to. Nothing of it lasts."""
    written = set()

    def watch(execute, sql, *details):
        if match := re.match(r'(?:INSERT(?: OR \w+)? INTO|UPDATE|DELETE FROM) "?(\w+)', sql):
            written.add(match[1])
        return execute(sql, *details)

    client = Client()
    client.handler = HANDLER
    client.cookies.update(cookies)
    with transaction.atomic(), connection.execute_wrapper(watch):
        response = client.generic(method, path, headers=headers)
        transaction.set_rollback(True)
    return response, written - set(BOOKKEEPING)


# A client's own handler would load the middleware, and scan the static files, for each request.
HANDLER = Client().handler


def fault(url, person, method, response, written):
    status = response.status_code
    to_sign_in = status == 401 or response.get("Location", "").startswith(f"{reverse('account_login')}?next=")
    offered = method in url.methods.split()
    if person in ("former_member", "intruder") and MARKER.encode() in response.content:
        return "saw private text"
    if person in url.who:
        if offered:
            return (status not in url.statuses or to_sign_in) and "was not served"
        return (status != 405 or written) and "should get 405"
    if written:
        return f"was refused but wrote to {written}"
    if response.streaming or MARKER.encode() in response.content:
        return "saw private text"
    if not offered and status == 405:
        return None
    if person == "anonymous":
        return not to_sign_in and "should be sent to sign in"
    expected = (404,) if person in url.hidden_from else (403, 404) if url.who else url.statuses
    return status not in expected and f"should get one of {expected}"


@pytest.mark.parametrize("namespace", sorted(names_by_namespace()))
def test_each_url_answers_only_those_it_is_meant_for(namespace, published, cast, client_of, caplog):
    caplog.set_level("ERROR", "django.request")
    declared = import_module(f"tests.access.{namespace}").declare(cast)
    assert set(declared) == names_by_namespace()[namespace], "every URL must be declared in tests/access/"
    cookies = {person: client_of(user).cookies for person, user in vars(cast).items() if person in EVERYBODY}
    faults = []
    for name, url in declared.items():
        path = reverse(name if namespace == "root" else f"{namespace}:{name}", args=url.args)
        for person in sorted({*cookies, "anonymous"}):
            for method in METHODS:
                response, written = attempt(cookies.get(person, {}), method, path, url.headers.get(person))
                if problem := fault(url, person, method, response, written):
                    faults.append(f"{method} {name}: {person} {problem} (got {response.status_code})")
    assert not faults, "\n".join(faults)
