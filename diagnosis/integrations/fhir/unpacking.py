"""The resources of a Bundle and of the Bundles inside it, and every sign that some are missing."""

import re
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from diagnosis.integrations.fhir.gaps import ANYTHING, Gap, Hidden, gaps_in, hidden_by
from diagnosis.integrations.fhir.resources import (
    MAX_ENTRIES,
    BadBundle,
    Bundle,
    BundleEntry,
    Resource,
    parse,
    refuse_implicit_rules,
)

MAX_DEPTH = 5
_TYPE_NAME = re.compile(r"[A-Z][a-z][A-Za-z]+")
_OTHER_PAGES = {"next", "previous", "prev"}


@dataclass
class Unpacked:
    resources: list[tuple[Resource, str, str]] = field(default_factory=list)
    """Each resource, with its place and its full URL."""
    gaps: list[Gap] = field(default_factory=list)
    size: int = 0

    def count(self, parts: object) -> None:
        """Add a list's length to the Bundle's size, and refuse too large a Bundle before the list is validated."""
        self.size += len(parts) if isinstance(parts, list) else 0
        if self.size > MAX_ENTRIES:
            raise BadBundle("entry", _("A Bundle can hold at most %(limit)d resources.") % {"limit": MAX_ENTRIES})


def unpack(bundle: Bundle, hides: Hidden = ANYTHING) -> Unpacked:
    """Return the Bundle's resources and gaps. `hides` is what a gap could hide, if the caller knows the search."""
    found = Unpacked()
    found.count(bundle.entry)
    _add(found, bundle, "", 1, hides)
    return found


def _add(found: Unpacked, bundle: Bundle, prefix: str, depth: int, hides: Hidden) -> None:
    refuse_implicit_rules(bundle.implicitRules, f"{prefix}implicitRules")
    if hides == ANYTHING:
        hides = hidden_by(next((link.url for link in bundle.link if link.relation == "self"), ""), hides)
    if any(link.relation in _OTHER_PAGES for link in bundle.link):
        found.gaps.append(Gap(_("the search has more pages"), hides))
    elif (bundle.total or 0) > sum(map(_is_match, bundle.entry)):
        found.gaps.append(Gap(_("the search found more than was sent"), hides))
    for number, listed in enumerate(bundle.entry):
        place, resource = f"{prefix}entry[{number}].resource", listed.resource
        within = hidden_by(str(listed.request.get("url", "")), hides) if listed.request else hides
        if not str(listed.response.get("status", "200")).startswith("2"):
            found.gaps.append(Gap(_("the server could not answer in full"), within))
        if resource is None:
            continue
        kind = resource.get("resourceType")
        if isinstance(kind, str) and kind and not _TYPE_NAME.fullmatch(kind):
            # Passed over as another kind, a misspelt Observation would let an older one stand in for it.
            raise BadBundle(f"{place}.resourceType", _("This is not the name of a FHIR resource."))
        if kind == "OperationOutcome":
            found.count(resource.get("issue"))
            found.gaps += gaps_in(resource, place, within)
        elif kind != "Bundle":
            found.count(resource.get("contained"))
            found.resources.append((resource, place, listed.fullUrl))
        elif depth < MAX_DEPTH:
            found.count(resource.get("entry"))
            _add(found, parse(Bundle, resource, place), f"{place}.", depth + 1, within)
        else:
            raise BadBundle(place, _("Bundles can be nested at most %(depth)d deep.") % {"depth": MAX_DEPTH})


def _is_match(listed: BundleEntry) -> bool:
    """Return whether the entry counts towards `total`, which included resources and the server's remarks do not."""
    kind = listed.resource and listed.resource.get("resourceType")
    return bool(kind) and kind != "OperationOutcome" and listed.search.get("mode", "match") == "match"
