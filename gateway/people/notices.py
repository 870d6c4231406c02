from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def notice(request: HttpRequest, title: str, text: str, status: int = 200) -> HttpResponse:
    """A page that only says what happened and what to do next."""
    return render(request, "dashboard/notice.html", {"title": title, "text": text}, status=status)


def no_mail_server(request: HttpRequest, advice: str) -> HttpResponse:
    return notice(request, "This gateway cannot send mail", f"It has no mail server. {advice}")


def dead_link(request: HttpRequest) -> HttpResponse:
    text = "It has been used, replaced or withdrawn, or it has expired. Sign in, or ask for a new one."
    return notice(request, "This link no longer works", text, 404)
