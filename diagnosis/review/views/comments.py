from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from accounts.audit import Action, record
from accounts.roles import Role, role_required
from accounts.signed_in import user_of
from diagnosis.review import comments

SHOWN = 50


@role_required(Role.PHYSICIAN)
@require_GET
def about_me(request: HttpRequest) -> HttpResponse:
    found = comments.about(user_of(request)).select_related("episode__decisive", "reviewer")
    reviews = list(found.order_by("seen_by_physician", "-pk")[:SHOWN])
    comments.note_as_seen_by_physician(reviews)
    record(request, Action.VIEWED, "comments")
    return render(request, "review/comments.html", {"rows": comments.own_parts(user_of(request), reviews)})
