"""Every key of `config.toml`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, model_validator

from swarms_room import DEFAULT_CAPS, DEFAULT_HOPS, HOURLY_CAPS, unknown_name

from .values import (
    AgentName,
    CostCap,
    Count,
    CountCap,
    Filled,
    Name,
    PassedVariable,
    Port,
    SecretVariable,
    WebAddress,
)


class Section(BaseModel):
    model_config = ConfigDict(
        strict=True, frozen=True, allow_inf_nan=False, hide_input_in_errors=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            for key in table:
                if key not in cls.model_fields:
                    raise unknown_name("key", key, cls.model_fields)
        return table


class AgentConfig(Section):
    agent_name: AgentName
    """What it posts under, and answers to as @Name."""
    system_prompt: str = ""
    """Its instructions."""
    description: str = ""
    """One line on what it is for, shown to people and to agents that hand out work."""
    model_name: Filled | None = None
    """Any litellm model. With none it takes the default model, URL and key."""
    llm_base_url: WebAddress | None = None
    """Where its model is served, if not by the provider."""
    api_key_env: SecretVariable | None = None
    """The variable that holds its key, if not the provider's usual one."""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    """Unset leaves it to the model."""
    max_tokens: Count | None = None
    """The longest reply."""
    context_length: Count | None = None
    """The model's window in tokens, for a model that litellm does not know."""
    muted: bool = False
    """Mentions do not wake it."""
    mcp_servers: list[str] = []
    """The entries of `[mcp_servers]` whose tools it may call."""
    allowed_tools: list[str] = []
    """Tools that run without asking."""


class Limits(Section):
    """`false` lifts a cap on calls, tokens or cost."""

    hops: Annotated[int, Field(ge=0)] = DEFAULT_HOPS
    """How many times in a row agents may wake one another before a person must speak."""
    calls: CountCap = DEFAULT_CAPS.calls
    """Model calls in one run."""
    tokens: CountCap = DEFAULT_CAPS.tokens
    """Tokens, in and out, in one run."""
    cost: CostCap = DEFAULT_CAPS.cost
    """Dollars in one run, over the calls whose price is known."""
    concurrency: Count = DEFAULT_CAPS.concurrency
    """Model calls that one run has open at once."""
    hourly_calls: CountCap = HOURLY_CAPS.calls
    """Model calls by `host` in any hour."""
    hourly_tokens: CountCap = HOURLY_CAPS.tokens
    """Tokens by `host` in any hour."""
    hourly_cost: CostCap = HOURLY_CAPS.cost
    """Dollars by `host` in any hour."""


class SmtpAccount(Section):
    from_address: Filled
    """The mailbox's own address."""
    smtp_host: Filled
    imap_host: Filled
    username: Filled | None = None
    """The login, if it is not the address."""
    password_env: SecretVariable | None = None
    """The variable that holds the password, if not SMTP_PASSWORD."""
    smtp_port: Port | None = None
    """465 is TLS from the start; any other, like the default 587, uses STARTTLS."""
    imap_port: Port | None = None
    """993 unless set."""
    mailbox: Filled | None = None
    """The folder to read, INBOX unless set."""
    ca_file: Filled | None = None
    """Certificates to trust for these servers. A relative path starts at the config's folder."""


class AgentMailAccount(Section):
    inbox_id: Filled
    api_key_env: SecretVariable | None = None
    """The variable that holds the key, if not AGENTMAIL_API_KEY."""
    base_url: WebAddress | None = None
    """The API's address, for another region."""


def _account_kind(account: object) -> str:
    keys = dict(account) if isinstance(account, dict | Section) else {}
    return "[agentmail]" if AgentMailAccount.model_fields.keys() & keys else "[smtp]"


ACCOUNT_TAGS = ("[smtp]", "[agentmail]")
Account = Annotated[
    Annotated[SmtpAccount, Tag("[smtp]")] | Annotated[AgentMailAccount, Tag("[agentmail]")],
    Discriminator(_account_kind),
]


class McpServer(Section):
    command: Filled
    """The program that serves tools over stdio."""
    args: list[str] = Field(default=[], repr=False)
    env: list[PassedVariable] = []
    """The names of the environment variables to pass on to it."""


class Config(Section):
    version: Literal[1] = 1
    """The format of this file."""
    name: Name | None = None
    """What you post under. Your login name unless set."""
    model_name: Filled | None = None
    """For agents that name none. Unless set, a model of the first provider whose key is present."""
    llm_base_url: WebAddress | None = None
    """Where that model is served."""
    api_key_env: SecretVariable | None = None
    """The variable that holds that model's key."""
    theme: Filled | None = None
    """The colour theme."""
    notify: Literal["bell", "terminal", "off"] = "bell"
    """How you hear of a mention, or of your run's end."""
    kitty_keys: bool | None = None
    """The extended keyboard protocol. Unless set, it is on except where it is known to lose text."""
    keys: dict[str, Filled] = {}
    """A binding's id, to its keys with commas between."""
    limits: Limits = Field(default_factory=Limits)
    agents: list[AgentConfig] = []
    """Read them through `agents.agent_configs`: a file without this key has the starter agents."""
    casts: dict[Name, Annotated[list[Name], Field(min_length=1)]] = {}
    """Lists of agents, saved by name."""
    accounts: dict[Name, Account] = {}
    """Mail accounts, opened as smtp://NAME or agentmail://NAME."""
    mcp_servers: dict[Name, McpServer] = {}
    """Tool servers that agents can name."""

    @model_validator(mode="after")
    def _check_agents(self) -> Self:
        taken = {self.name.casefold(): "your own name"} if self.name else {}
        for number, agent in enumerate(self.agents, 1):
            if owner := taken.get(agent.agent_name.casefold()):
                raise ValueError(f"agents[{number}].agent_name: {agent.agent_name!r} is already {owner}.")
            taken[agent.agent_name.casefold()] = "another agent's name"
            for server in agent.mcp_servers:
                if server not in self.mcp_servers:
                    cause = unknown_name("MCP server", server, self.mcp_servers)
                    raise ValueError(f"agents[{number}].mcp_servers: {cause}")
        return self
