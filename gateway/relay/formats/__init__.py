from gateway.relay.formats.base import Wire
from gateway.relay.formats.chat import Chat
from gateway.relay.formats.gemini import Gemini
from gateway.relay.formats.messages import Messages
from gateway.relay.formats.responses import Responses

WIRES: dict[str, Wire] = {wire.name: wire for wire in (Chat(), Responses(), Messages(), Gemini())}
