"""The library's public names. Taking one away breaks other people's programs."""

import subprocess
import sys

import swarms_room

PUBLIC = """
Agent AgentMailChannel AgentRearrange Arrived Backoff BadReply Broadcast CapReached Caps ChannelError
ChannelRefused ChannelUnavailable CommsChannel Company Completion ConcurrentWorkflow ContextOverflow
Conversation CopyConflict Crew DEFAULT_CAPS DEFAULT_HOPS EXPORT_FORMATS Edge Endpoint Event FileChannel
FormatError GraphWorkflow GroupChat Guest HOURLY_CAPS HelperModel HierarchicalSwarm HistoryCut Host
HttpChannel InputError LimitError LinkChanged LiteLLMModel Live MAX_CONTENT_CHARS MajorityVoting Mark
McpServer Message MixtureOfAgents Model ModelError ModelInfo ModelUnavailable News Notice OneToOne
OneToThree Option OutputType Page Pattern Plan PlannerWorkerSwarm Posted PostgresChannel Profile
QueueChannel Queued Remark Reply Request Returned Room RoomField RoomInfo RoomRun Row Run RunEnded RunNews
RunStarted START ScriptedModel Sent SequentialWorkflow Signal SmtpChannel Spend Spent SqliteChannel Store
StoreNotFound StoredChannel SwarmRouter SwarmsRoomError TextAdded Tool ToolCall ToolError ToolUsed Toolbox
ToolsUnavailable TurnEnded TurnFailed TurnRestarted TurnStarted Usage VotesCounted Worker all_patterns
broadcast check_message check_name circular_swarm copy_room copy_store describe event_to_dict export
format_message get_pattern grid_swarm history_output_formatter is_addressed mentions mesh_swarm new_id
one_to_one one_to_three open_channel open_store pattern printable printable_line pyramid_swarm
register_pattern register_scheme room_name skeleton split_marks star_swarm unknown_mentions unknown_name
"""


def test_the_list_is_as_pinned():
    assert set(swarms_room.__all__) == set(PUBLIC.split())


def test_every_name_imports():
    names = {}
    exec("from swarms_room import *", names)
    assert names.keys() >= set(PUBLIC.split())


def test_an_agent_and_a_sqlite_room_load_nothing_heavy():
    code = "from swarms_room import Agent, SqliteChannel; Agent(); import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    heavy = {"litellm", "textual", "rich", "pydantic", "httpx", "aiohttp", "psycopg", "mcp", "yaml"}
    assert heavy & set(loaded.split()) == set()


def test_without_its_driver_postgres_can_be_imported_and_names_the_extra_when_opened():
    code = "import sys; sys.modules['psycopg'] = None; from swarms_room import *; PostgresChannel('')"
    failure = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False).stderr
    assert "in __init__" in failure
    assert "ChannelError: PostgreSQL needs the postgres extra" in failure
