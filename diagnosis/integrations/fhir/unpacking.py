"""The resources of a Bundle and of the Bundles inside it, and every sign that some are missing."""

import re
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from diagnosis.integrations.fhir.resources import (
    MAX_ENTRIES,
    BadBundle,
    Bundle,
    BundleEntry,
    Issues,
    Resource,
    parse,
    refuse_implicit_rules,
)

MAX_DEPTH = 5
_TYPE_NAME = re.compile(r"[A-Z][a-z][A-Za-z]+")
_OTHER_PAGES = {"next", "previous", "prev"}
_PARTIAL = {"incomplete", "too-costly", "timeout", "suppressed", "throttled", "transient"}


@dataclass
class Unpacked:
    resources: list[tuple[Resource, str, str]] = field(default_factory=list)
    """Each with its place and its full URL."""
    gaps: list[str] = field(default_factory=list)


def unpack(bundle: Bundle) -> Unpacked:
    found = Unpacked()
    _add(found, bundle, "", 1)
    return found


def _add(found: Unpacked, bundle: Bundle, prefix: str, depth: int) -> None:
    refuse_implicit_rules(bundle.implicitRules, f"{prefix}implicitRules")
    if any(link.relation in _OTHER_PAGES for link in bundle.link):
        found.gaps.append(_("the search has more pages"))
    elif (bundle.total or 0) > sum(map(_is_match, bundle.entry)):
        found.gaps.append(_("the search found more than was sent"))
    for number, listed in enumerate(bundle.entry):
        place, resource = f"{prefix}entry[{number}].resource", listed.resource
        kind = resource and resource.get("resourceType")
        failed = not str(listed.response.get("status", "200")).startswith("2")
        if failed or (resource and kind == "OperationOutcome" and _reports_a_gap(resource, place)):
            found.gaps.append(_("the server could not answer in full"))
        if resource is None or kind == "OperationOutcome":
            continue
        if isinstance(kind, str) and kind and not _TYPE_NAME.fullmatch(kind):
            # Passed over as another kind, a misspelt Observation would let an older one stand in for it.
            raise BadBundle(f"{place}.resourceType", _("This is not the name of a FHIR resource."))
        if kind != "Bundle":
            found.resources.append((resource, place, listed.fullUrl))
        elif depth < MAX_DEPTH:
            _add(found, parse(Bundle, resource, place), f"{place}.", depth + 1)
        else:
            raise BadBundle(place, _("Bundles can be nested at most %(depth)d deep.") % {"depth": MAX_DEPTH})
        if len(found.resources) > MAX_ENTRIES:
            raise BadBundle("entry", _("A Bundle can hold at most %(limit)d resources.") % {"limit": MAX_ENTRIES})


def _is_match(listed: BundleEntry) -> bool:
    """`total` counts neither included resources nor the server's remarks."""
    kind = listed.resource and listed.resource.get("resourceType")
    return bool(kind) and kind != "OperationOutcome" and listed.search.get("mode", "match") == "match"


def _reports_a_gap(outcome: Resource, place: str) -> bool:
    issues = parse(Issues, outcome, place).issue
    return any(issue.code in _PARTIAL or issue.severity in ("error", "fatal") for issue in issues)
