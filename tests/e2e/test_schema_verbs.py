"""syncronctl schema."""

import pytest

from sim.management import writes

pytest_plugins = ["management_fixtures"]
ODD = ("ventes été", "a/b?c#d", "..")


@pytest.fixture(autouse=True)
def shop(fivetran, management):
    fivetran.add("shop")
    management.sources["shop"]["public"]["fivetran_audit"] = ["id"]
    management.sources["shop"][ODD[0]] = {ODD[1]: [ODD[2]]}
    management.capture("shop")


def test_show_draws_a_tree(ctl):
    ctl("schema", "set", "shop", "public", "orders", "Customer Email", "--hash")
    ctl("schema", "set", "shop", ODD[0], "--disable")
    assert ctl("schema", "show", "shop").stdout.splitlines() == [
        "shop syncs 3 of 4 tables; changes in the source: ALLOW_ALL",
        "├─ [x] public",
        "│  ├─ [x] orders",
        "│  │  └─ [x] Customer Email → customer_email  hashed",
        "│  ├─ [x] items",
        "│  └─ [x] fivetran_audit  (fixed: SYSTEM_TABLE)",
        "└─ [ ] ventes été → ventes_été",
        "   └─ [x] a/b?c#d → a_b_c_d"]


def test_show_before_the_first_capture_says_what_to_do(ctl, fivetran):
    fivetran.add("new")
    assert "schema reload new" in ctl("schema", "show", "new", status=1).stderr
    assert "no connector 'nwe'" in ctl("schema", "show", "nwe", status=1).stderr
    assert "2 of 2 tables" in ctl("schema", "reload", "new").stdout


@pytest.mark.parametrize("depth, path", [
    (1, "/ventes%20%C3%A9t%C3%A9"), (2, "/ventes%20%C3%A9t%C3%A9/tables/a%2Fb%3Fc%23d"),
    (3, "/ventes%20%C3%A9t%C3%A9/tables/a%2Fb%3Fc%23d/columns/%2E%2E")])
def test_each_level_has_its_own_endpoint(ctl, fivetran, management, depth, path):
    ctl("schema", "set", "shop", *ODD[:depth], "--disable")
    assert [request.target for request in writes(fivetran)] == [
        "/v1/connections/shop/schemas" + path]
    assert not management.node("shop", *ODD[:depth]).enabled


def test_hashing_does_not_enable_a_column(ctl, management):
    note = management.node("shop", "public", "orders", "note")
    note.enabled = False
    ctl("schema", "set", "shop", "public", "orders", "note", "--hash")
    assert (note.enabled, note.hashed) == (False, True)
    ctl("schema", "set", "shop", "public", "orders", "note", "--no-hash", "--enable")
    assert (note.enabled, note.hashed) == (True, False)


def test_data_is_completed_from_the_present_state(ctl, management):
    ctl("schema", "set", "shop", data={"schemas": {"public": {"tables": {
        "items": {"enabled": "false"}, "orders": {"columns": {"note": {"enabled": False}}}}}}})
    assert management.synced("shop")["public"] == {
        "orders": ["id", "total", "Customer Email"], "fivetran_audit": ["id"]}


def test_a_disabled_parent_is_pointed_out(ctl, management):
    management.node("shop", "public").enabled = False
    result = ctl("schema", "set", "shop", "public", "items", "--enable")
    assert "schema 'public' is disabled" in result.stderr
    result = ctl("schema", "only", "shop", "public", "items", "sku")
    assert "other enabled tables sync (2)" in result.stderr
    assert management.node("shop", "public").enabled


@pytest.mark.parametrize("command, data, complaint", [
    ("set shop PUBLIC --disable", None, "no schema 'PUBLIC'; did you mean 'public'?"),
    ("columns shop public order", None, "no table 'order'; did you mean 'orders'?"),
    ("only shop public orders customer_email", None, "did you mean 'Customer Email'?"),
    ("set shop public orders", {"columns": {"noet": {"enabled": False}}}, "did you mean 'note'?"),
    ("set shop public orders id --disable", None, "cannot be disabled: It is a primary key"),
    ("only shop public fivetran_audit id", None, "cannot choose among the columns"),
    ("set shop public orders --hash", None, "only a column"),
    ("set shop --disable", None, "name the schema"),
    ("set shop public --enable --disable", None, "not both"),
    ("set shop --change-handling SOME", None, "ALLOW_ALL, ALLOW_COLUMNS or BLOCK_ALL"),
])
def test_a_mistake_changes_nothing(ctl, fivetran, command, data, complaint):
    result = ctl("schema", *command.split(), data=data, status=None)
    assert result.returncode in (1, 2) and complaint in result.stderr
    assert not writes(fivetran)


def test_columns_beside_the_code_are_read_too(ctl, fivetran):
    fivetran.fault("GET", "*/columns", status=200,
                   body={"code": "Success", "columns": {"legacy": {"enabled": True}}})
    assert "legacy" in ctl("schema", "columns", "shop", "public", "orders").stdout


def test_a_table_written_as_in_sql_is_explained(fivetran, management, ctl):
    fivetran.add("sql")
    management.capture("sql")
    refusal = ctl("schema", "set", "sql", "public.orders", "--disable", status=1).stderr
    assert "name the schema and the table apart" in refusal
