"""However a thread of LangChain is resumed, one yes or one request lets one call begin once."""

import asyncio
import contextlib
import threading
import types
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from derail import InputError
from derail.frameworks.langchain import attempts
from derail.guard.blocking import Caller
from support.desk import PROMPT, Desk
from support.frameworks import (
    ASKS,
    MAIL,
    OWN,
    READ,
    TAINTS,
    BlockingLangChain,
    LangChain,
    refund,
    with_manifest,
)

both = pytest.mark.parametrize("kind", [LangChain, BlockingLangChain])
YES = {"decisions": [{"type": "approve"}]}
ORDER, B5 = "Refund order B5.", refund("B5")


class Killed(BaseException):
    pass


class Till(Desk):
    """A refund may pause before it acts. Afterwards it raises the next of `faults`."""

    def __init__(self, *faults, pauses=0):
        super().__init__()
        self.faults, self.pauses = list(faults), pauses

    def __call__(self, name, arguments):
        for _ in range(self.pauses if name == "refund" else 0):
            interrupt({"action_requests": []})
        result = super().__call__(name, arguments)
        if name == "refund" and self.faults and (fault := self.faults.pop(0)):
            raise fault
        return result


class Nested(LangChain):
    def agent(self):
        graph = StateGraph(MessagesState).add_node("desk", super().agent().copy({"checkpointer": None}))
        return graph.add_edge(START, "desk").compile(self.saver)


def reviewed(app, place, mode):
    """Returns the answer that approves a call."""
    setattr(app, place, [HumanInTheLoopMiddleware({"refund": True}, interrupt_mode=mode)])
    return Command(resume=YES if mode == "batched" else {"type": "approve"})


@pytest.mark.parametrize("kind", [LangChain, BlockingLangChain, Nested])
@pytest.mark.parametrize("fault", [TimeoutError, Killed])
@pytest.mark.parametrize("pauses", [0, 1])
@pytest.mark.parametrize("again", [None, Command(resume=YES)], ids=["none", "resume"])
async def test_a_call_that_broke_off_needs_a_new_yes(kind, fault, pauses, again):
    app = kind(ASKS, execute=Till(fault, pauses=pauses))
    await app.say(PROMPT, [B5])
    with pytest.raises(fault):
        for _ in range(1 + pauses):
            await app.answer(True)
    app.start()
    assert (await app.run(again), app.execute.ran) == ([(*B5, "Refund B5?")], [B5])
    for _ in range(1 + pauses):
        assert await app.answer(True) == []
    assert app.execute.ran == [B5, B5]


@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
async def test_a_parent_graph_s_stored_yes_answers_no_later_question(durability):
    app = Nested(ASKS)
    await app.say(PROMPT, [B5], [refund("C7")])
    await app.agent().ainvoke(Command(resume=YES), app.config, durability=durability)
    app.start()
    assert (await app.run(None), app.execute.ran) == ([(*refund("C7"), "Refund C7?")], [B5])
    assert (await app.answer(True), app.execute.ran) == ([], [B5, refund("C7")])


@pytest.mark.parametrize("checkpointer", [None, False])
def test_a_parent_graph_gets_the_answer_to_its_own_question(checkpointer):
    app = LangChain("none")
    agent = app.agent().copy({"checkpointer": checkpointer})

    def desk(state):
        app.steps = [[READ]]
        agent.invoke(state)
        return {"messages": [("ai", interrupt("Well?"))]}

    graph = StateGraph(MessagesState).add_node(desk).add_edge(START, "desk").compile(app.saver)
    graph.invoke({"messages": [("user", PROMPT)]}, app.config)
    assert graph.invoke(Command(resume="Fine."), app.config)["messages"][-1].text == "Fine."


@both
async def test_a_tool_may_pause_several_times_on_one_yes(kind):
    app = kind(ASKS, execute=Till(pauses=3))
    await app.say(PROMPT, [B5])
    for restarts in (True, False, True, False):
        if restarts:
            app.start()
        assert await app.answer(True) == []
    assert (app.execute.ran, "__interrupt__" in app.state) == ([B5], False)


@both
async def test_the_worker_in_which_a_tool_paused_learns_that_another_went_on(kind):
    app = kind(ASKS, execute=Till(TimeoutError, pauses=1))
    await app.say(PROMPT, [B5])
    await app.answer(True)
    first = app.guard
    app.start()
    with pytest.raises(TimeoutError):
        await app.answer(True)
    app.start(first)
    assert (len(await app.run(None)), app.execute.ran) == (1, [B5])


@both
@pytest.mark.parametrize("place", ["outer", "inner"])
@pytest.mark.parametrize("mode", ["batched", "per_call"])
@pytest.mark.parametrize("order", [1, -1])
async def test_two_workers_have_one_grant_after_a_review(kind, place, mode, order, tmp_path):
    app = kind("vouch", with_manifest(tmp_path), execute=Till(TimeoutError))
    yes, app.steps = reviewed(app, place, mode), [[READ], [B5]]
    await app.invoke({"messages": [("user", ORDER)]})
    one, other = [app.guard, None][::order]
    app.start(one)
    with pytest.raises(TimeoutError):
        await app.invoke(yes)
    app.start(other)
    assert (len(await app.run(yes)), app.execute.ran) == (1, [READ, B5])


@both
@pytest.mark.parametrize("place", [None, "outer", "inner"])
async def test_two_workers_that_resume_one_pause_at_once_do_not_both_run_its_call(kind, place, tmp_path):
    app = kind("vouch", with_manifest(tmp_path))
    yes = reviewed(app, place, "batched") if place else Command(resume=YES)
    await app.say(ORDER if place else "Read ticket T1.", [READ], [B5])
    loaded, load = threading.Barrier(2, timeout=30), app.saver.get_tuple

    def load_together(config):
        found = load(config)
        if not config["configurable"].get("checkpoint_id"):
            loaded.wait()
        return found

    app.saver.get_tuple = load_together
    workers = [app.agent()]
    app.start()
    workers.append(app.agent())

    def resume(agent):
        return (
            asyncio.run(agent.ainvoke(yes, app.config))
            if kind is LangChain
            else agent.invoke(yes, app.config)
        )

    states = await asyncio.gather(*(asyncio.to_thread(resume, it) for it in workers))
    assert app.execute.ran.count(B5) == sum("__interrupt__" not in it for it in states) <= 1


@both
async def test_a_pause_that_is_replayed_asks_again(kind):
    app = kind(ASKS)
    await app.say(PROMPT, [B5])
    paused = app.agent().get_state(app.config).config
    await app.answer(True)
    app.start()
    app.config = paused
    assert (len(await app.answer(True)), app.execute.ran) == (1, [B5])


async def test_a_kill_counts_where_the_run_has_stored_no_step():
    app = LangChain(ASKS, execute=Till(Killed))
    await app.say(PROMPT, [B5])
    put = app.saver.put
    app.saver.put = lambda config, *more: (
        put(config, *more) if config["configurable"]["checkpoint_ns"] else config
    )
    with pytest.raises(Killed):
        await app.agent().ainvoke(Command(resume=YES), app.config, durability="exit")
    app.saver.put = put
    app.start()
    assert (len(await app.answer(True)), app.execute.ran) == (1, [B5])


@both
@pytest.mark.parametrize("second", [B5, refund("C7")])
async def test_the_calls_of_one_reply_count_for_each_other_across_workers(kind, second, tmp_path):
    app = kind("vouch", with_manifest(tmp_path))
    yes, app.steps = reviewed(app, "outer", "per_call"), [[READ], [B5, second]]
    state = await app.invoke({"messages": [("user", "Refund order B5. Refund order C7.")]})
    for pause in state["__interrupt__"]:
        app.start()
        await app.invoke(Command(resume={pause.id: yes.resume}))
    assert sorted(map(str, app.execute.ran)) == sorted({str(READ), str(B5), str(second)})


@pytest.mark.parametrize("kind", [LangChain, BlockingLangChain, Nested])
@pytest.mark.parametrize("place", ["outer", "inner"])
@pytest.mark.parametrize("returns", [False, True], ids=["new worker", "first worker"])
async def test_a_call_that_ended_in_another_worker_counts_once_with_its_result(kind, place, returns):
    app = kind(OWN + "TellsResults")
    yes, app.steps = reviewed(app, place, "per_call"), [[B5, refund("C7")], [MAIL]]
    state, first = await app.invoke({"messages": [("user", PROMPT)]}), app.guard
    for pause, guard in zip(state["__interrupt__"], [None, first if returns else None], strict=True):
        app.start(guard)
        await app.invoke(Command(resume={pause.id: yes.resume}))
    assert (len(app.execute.ran), "Errors: [False, False]" in app.results[-1]) == (2, True)


def test_a_slow_store_holds_up_no_other_thread():
    """Each of two notes is stored only once the other is under way."""
    together = threading.Barrier(2, timeout=10)
    store = types.SimpleNamespace(put=together.wait)

    def note(_):
        return (caller := Caller()).wait(attempts.blocking(caller)(store, "put"))

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(note, range(2))) == [0, 1]


async def test_each_beginning_counts():
    asked, turn = [], PROMPT
    app = LangChain(TAINTS, {"approver": lambda it: asked.append(it) or True}, execute=Till(Killed, Killed))
    app.steps = [[B5]]
    for _ in range(3):
        with contextlib.suppress(Killed):
            await app.run(turn)
        app.start()
        turn = None
    assert (len(asked), app.execute.ran) == (2, [B5] * 3)


@both
async def test_no_call_runs_if_the_checkpointer_loses_its_note(kind):
    class Forgetful(InMemorySaver):
        def put_writes(self, *_, **__):
            pass

    app = kind("none")
    app.saver = Forgetful()
    with pytest.raises(InputError, match="checkpointer"):
        await app.say(PROMPT, [B5])
    assert app.execute.ran == []


async def test_the_notes_stay_out_of_the_history_and_go_with_the_thread():
    app = LangChain("none")
    await app.say(PROMPT, [B5])
    assert all("messages" in it.values for it in app.agent().get_state_history(app.config))
    app.saver.delete_thread("one")
    assert not (app.saver.storage or app.saver.writes)


@both
@pytest.mark.parametrize("thread", [7, uuid.UUID(int=7)])
async def test_the_notes_are_stored_under_the_thread_s_id_as_text(kind, thread):
    """PostgreSQL compares no other type with its column."""
    app = kind("none")
    app.config = {"configurable": {"thread_id": thread}}
    await app.say(PROMPT, [B5])
    assert list(app.saver.storage) == [str(thread)]
