"""The answer is a list of parts that works as printed, and it takes no risk unasked."""

import json
from typing import get_args

import pytest
from sunsign.commands.plan import Example
from sunsign.plan import (
    COLD,
    LIVE,
    Model,
    advice,
    editing,
    evaluate,
    load_scenario,
    make_scenario,
    output,
    plan,
    program,
    shopping,
    start,
)

DECEMBER = {"start": "12-01", "days": 10}
TAG = {
    "converter": "aem00940",
    "weather": {"days": 28},
    "harvester": {"kind": "indoor", "lux": 300},
    "readings": {"period_s": 300},
}
# A slow core with little RAM and a small store, which a flash pool and a lease would both help.
TEMPTED = {
    "board": "telosb",
    "counter_flash": {"size_kib": 256, "endurance_cycles": 2000},
    "weather": DECEMBER,
    "harvester": {"area_cm2": 8},
    "readings": {"period_s": 30},
    "goal": {"sizing": False, "proof_within_s": 0},
}


def takes_risks(result):
    settings = output.firmware_settings(result)
    header = output.header(result)
    assert ("flash_pool" in settings["parts"]) == ("sunsign_flash_pool" in header)
    assert f".lease = {settings['lease']}," in header
    return "flash_pool" in settings["parts"], settings["lease"] > 1


def test_a_pool_and_a_lease_are_compared_and_only_written_when_named():
    result = plan(make_scenario(TEMPTED))
    assert result.gain(result["flash"], result.recommended) == "readings"
    assert takes_risks(result) == (False, False)
    said = " ".join(advice.sending(result))
    assert 'signing.way = "flash"' in said and "signing.lease = 8" in said
    assert said.count("leaks the key") == 2

    named = plan(make_scenario(TEMPTED | {"signing": {"way": "flash", "lease": 8}}))
    assert takes_risks(named) == (True, True)
    assert " ".join(advice.sending(named)).count("leaks the key") == 2


@pytest.mark.parametrize(
    "tables",
    [
        {"board": "telosb"},
        {
            "board": "stm32l412",
            "radio": "ble",
            "readings": {"period_s": 4},
            "harvester": {"area_cm2": 50},
        },
        {"board": {"profile": "saml21", "keeps_ram": False}, "signing": {"flash_kib": 64}},
    ],
)
def test_nor_does_the_advice_take_a_risk(tables):
    result = plan(make_scenario({"weather": DECEMBER | {"days": 2}} | tables))
    again = plan(editing.edited(result.advised, {"goal.sizing": False}))
    assert takes_risks(result) == takes_risks(again) == (False, False) and again.chosen.meets_goal


@pytest.mark.parametrize(
    "weather",
    [{"weather.start": "09-01", "weather.days": 14}, pytest.param({}, marks=pytest.mark.long)],
)
@pytest.mark.parametrize("example", get_args(Example))
def test_an_example_meets_its_goal_with_no_risk(example, root, weather):
    scenario = load_scenario(root / f"python/sunsign/plan/examples/{example}.toml")
    result = plan(editing.edited(scenario, {"goal.sizing": False, **weather}))
    assert result.chosen.meets_goal and takes_risks(result) == (False, False)


def test_no_example_firmware_takes_a_risk(root):
    sources = [
        path for path in (root / "examples").rglob("*") if path.suffix in (".c", ".h", ".ino")
    ]
    assert sources
    for path in sources:
        assert "sunsign_flash_pool" not in path.read_text() and ".lease" not in path.read_text()


def test_a_design_that_cannot_start_from_empty_misses_the_goal():
    tables = TAG | {
        "harvester": TAG["harvester"] | {"area_cm2": 47},
        "store": {"capacitance_f": 2.7},
    }
    model = Model(make_scenario(tables))
    outcome = evaluate(model, COLD)
    assert outcome.availability == 1 and model.run(COLD, from_empty=True).result.delivered == 0
    (failure,) = outcome.failures
    assert failure.limit == "cold-start" and "only 5% efficient" in failure.problem


def test_a_converter_that_needs_more_light_is_the_cause():
    tables = TAG | {"converter": {"profile": "aem00940", "cold_start_uw": 500}}
    assert "needs 500 µW to start" in start.problem(Model(make_scenario(tables)), COLD)


def test_the_tag_gets_another_kind_of_store_and_then_starts_from_empty():
    result = plan(make_scenario(TAG))
    advised = result.advised
    assert (advised.harvester.size, advised.store.kind) == (10, "lithium-ion-capacitor")
    assert all(option.scenario for option in result.options) and len(result.options) == 3
    year = Model(editing.edited(advised, {"weather.days": 365}))
    assert year.run(result.answer.chosen.strategy, from_empty=True).result.availability > 0.98


def test_parity_and_sizes_are_settled_together_and_written(cli, tmp_path):
    (tmp_path / "s.toml").write_text(
        'board = "stm32wl"\nradio = "lora-sf9"\n[weather]\nsite = "sand-point"\nstart = "12-01"\n'
        'days = 20\n[link]\nregion = "us915"\nloss_percent = 10\nparity_packets = 0\n'
        "[readings]\nperiod_s = 1800\n[goal]\nproof_within_s = 0"
    )
    first = json.loads(cli("plan", "s.toml", "--out", "out", "--json").stdout)
    changes = first["advised"]["changes"]
    assert not first["meets_goal"] and changes["link.parity_packets"] > 0
    assert any(key.startswith("store.") for key in changes)
    second = json.loads(cli("plan", "out/advised.toml", "--json", "--no-sizing").stdout)
    assert second["meets_goal"] and second["advised"]["changes"] == {}
    assert second["advised"]["parts"] == first["advised"]["parts"]


def test_a_link_that_cannot_meet_the_goal_is_said_first():
    link = {"loss_percent": 10, "loss_drifts": False}
    tables = {"weather": DECEMBER, "link": link, "readings": {"mode": "on-request", "bytes": 8}}
    poor = tables | {"link": link | {"loss_percent": 95}, "goal": {"sizing": False}}
    assert plan(make_scenario(tables | {"goal": {"sizing": False}})).chosen.meets_goal
    hopeless = plan(make_scenario(poor | {"store": {"capacitance_f": 3}}))
    assert advice.verdict(hopeless).startswith("The link cannot meet the goal of 99.9%")


def test_the_program_counts_against_the_flash():
    def failures(**tables):
        lora = {"board": "stm32l412", "weather": {"days": 4}, "readings": {"period_s": 900}}
        model = Model(make_scenario(lora | {"harvester": {"area_cm2": 9}} | tables))
        return [failure.limit for failure in evaluate(model, LIVE).failures]

    assert failures(radio={"stack_kib": 44}) == failures(link={"commands": True}) == []
    assert failures(link={"commands": True}, radio={"stack_kib": 44}) == ["flash-size"]
    assert failures(flash={"firmware_kib": 120}) == ["flash-size"]
    scenario = make_scenario({"signing": {"scheme": "uov-is"}})
    assert program.program(scenario, COLD).sensor > 348_704


@pytest.mark.parametrize(
    "tables",
    [
        {"harvester": {"kind": "none"}},
        {"harvester": {"kind": "power", "power_uw": 0}, "backup": {"capacity_mah": 40}},
        {"harvester": {"kind": "none"}, "store": {"kind": "rechargeable"}},
    ],
)
def test_a_node_with_only_a_battery_gets_the_least_that_lasts(tables, tmp_path):
    lora = {"board": "stm32wl", "weather": {"days": 20}, "readings": {"period_s": 900}}
    result = plan(make_scenario(lora | tables))
    size_mah, way = result.advised.backup.capacity_mah, result.answer.chosen.strategy
    smaller = Model(editing.edited(result.advised, {"backup.capacity_mah": size_mah / 1.25}))
    assert result.answer.chosen.battery_life_years >= 10 > evaluate(smaller, way).battery_life_years
    assert f"{size_mah:,g} mAh primary cell" in shopping.parts(result)["Battery"]
    assert {f.key: weight for f, weight in result.doubt.weights}["store.esr_ohm"] < 0.015
    output.write(result, tmp_path)
    assert (tmp_path / "report.html").read_text().count("<svg") == 1


@pytest.mark.parametrize(
    ("signing", "loss", "warns"), [({}, 10, False), ({"outbox_kib": 8}, 60, True)]
)
def test_a_short_outbox_and_a_heavy_loss_are_named(signing, loss, warns):
    lossy = {"board": "stm32wl", "readings": {"period_s": 900}, "link": {"loss_percent": loss}}
    quick = {"weather": {"days": 5}, "goal": {"sizing": False}}
    result = plan(make_scenario(lossy | quick | {"signing": signing | {"way": "live"}}))
    assert any("The outbox has only" in line for line in advice.sending(result)) == warns
    assert any("At such a loss" in line for line in advice.sending(result)) == warns


def test_a_scenario_survives_being_written(root, tmp_path):
    released = root / "tests/plan/released"
    own = make_scenario({"board": "micaz.board.toml", "title": 'a "b"\n[c]'}, released)
    for scenario in (load_scenario(released / "every-key.toml"), own):
        (tmp_path / "s.toml").write_text(editing.toml_text(scenario, tmp_path))
        assert load_scenario(tmp_path / "s.toml").model_dump() == scenario.model_dump()


def test_advice_that_no_longer_holds_is_removed(tmp_path):
    tables = {"weather": {"days": 3}, "goal": {"sizing": False}}
    output.write(plan(make_scenario(tables)), tmp_path)
    assert (tmp_path / "advised.toml").exists()
    output.write(plan(make_scenario(tables | {"harvester": {"area_cm2": 0.001}})), tmp_path)
    assert not (tmp_path / "advised.toml").exists()
