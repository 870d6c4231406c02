"""/login, /logout and /whoami."""

from tollbridge.account import name_of_account
from tollbridge.account.browser import open_browser, why_no_browser
from tollbridge.account.browser_flow import BrowserError, sign_in_with_browser
from tollbridge.account.choice import KEY_VARIABLE, choose_gateway, from_environment, gateway_origin
from tollbridge.account.device_flow import sign_in_with_code
from tollbridge.account.gateway import Gateway
from tollbridge.account.oauth import DeviceCode, OAuthServer, Tokens
from tollbridge.account.sign_in import SignIn
from tollbridge.agent.events import Notice
from tollbridge.agent.markdown import facts, literal
from tollbridge.agent.session import Session
from tollbridge.errors import RequestError
from tollbridge.network import fixed_token


async def login(session: Session, url: str) -> str:
    session.require_idle()
    before = name_of_account(session.home)
    sign_in = SignIn(session.home, gateway_origin(session.home, url or None))
    tokens = await session.exclusively(lambda: _ask_for_tokens(session, sign_in.origin))
    if tokens is None:
        return "The sign-in was cancelled."
    person = await Gateway(sign_in.origin, fixed_token(tokens.access, "The token")).me()
    said = f"Signed in to {sign_in.origin} as {person.email}."
    if problem := await sign_in.save(tokens, person.email):
        said += f" The earlier sign-in could not be revoked. {problem}"
    return await _account_changed(session, before, said)


async def logout(session: Session, url: str) -> str:
    session.require_idle()
    before = name_of_account(session.home)
    sign_in = SignIn(session.home, gateway_origin(session.home, url or None))
    credentials = await sign_in.forget()
    said = (
        f"Signed out of {sign_in.origin}." if credentials else f"You were not signed in to {sign_in.origin}."
    )
    try:
        await sign_in.revoke(credentials)
    except RequestError as error:
        said = f"Removed from this machine, but not revoked. {error} Revoke it at {sign_in.origin}/devices/."
    return await _account_changed(session, before, said)


async def whoami(session: Session, _: str) -> str:
    gateway = choose_gateway(session.home)
    person = await gateway.me()
    plan, team = person.plan or "none", person.team or "none"
    return facts([("Email", person.email), ("Plan", plan), ("Team", team), ("Gateway", gateway.url)])


async def _ask_for_tokens(session: Session, origin: str) -> Tokens:
    async def open_page(url: str) -> bool:
        session.listener(Notice(f"Opening your browser to sign in. If nothing appears, open {url}"))
        return await open_browser(url)

    def show_code(code: DeviceCode) -> None:
        session.listener(Notice(f"On any device, open {code.verification_uri} and enter {code.user_code}"))

    server = await OAuthServer.discover(origin)
    if not why_no_browser():
        try:
            return await sign_in_with_browser(server, open_page)
        except BrowserError as error:
            session.listener(Notice(str(error)))
    return await sign_in_with_code(server, show_code)


async def _account_changed(session: Session, before: str, said: str) -> str:
    session.disconnect()
    if name_of_account(session.home) != before:
        await session.new_chat()
        said += " Chats are kept per account, so this is a new one."
    if from_environment(KEY_VARIABLE):
        said += f" {KEY_VARIABLE} is set, and is what will be used."
    return literal(said)
