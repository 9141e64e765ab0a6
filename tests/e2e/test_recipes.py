"""The recipes of docs/recipes.md, from the command line to what the source would sync."""

import base64
import ssl

from harness import make_certificate
from sim.management import TLS_HOST, writes

pytest_plugins = ["management_fixtures"]
POSTGRES = {"service": "postgres", "paused": True, "config": {
    "schema_prefix": "shop", "host": TLS_HOST, "port": 5432, "password": "hunter2-hunter2"}}


def test_a_new_connector_syncs_chosen_columns_and_nothing_new(ctl, fivetran, management, tmp_path):
    created = ctl("connector", "create", "--group", "Warehouse", data=POSTGRES, status=1)
    assert "was created" in created.stderr and "Validating certificate" in created.stdout
    (shop,) = fivetran.connectors.values()
    assert shop.id in created.stdout

    certificate, _ = make_certificate(tmp_path, "db")
    ctl("connector", "approve-certificate", "Warehouse/shop", "--hash", "Zm9v",
        "--certificate", certificate)
    encoded = base64.b64encode(ssl.PEM_cert_to_DER_cert(certificate.read_text())).decode()
    assert management.approved[shop.id] == [{"hash": "Zm9v", "encoded_cert": encoded}]

    ctl("connector", "test", "Warehouse/shop")
    ctl("schema", "reload", "Warehouse/shop", "--exclude", "--yes")
    assert management.synced(shop.id) == {}
    ctl("schema", "set", "Warehouse/shop", "--change-handling", "BLOCK_ALL")
    ctl("schema", "only", "Warehouse/shop", "public", "orders", "total")
    ctl("connector", "modify", "Warehouse/shop", "--sync-frequency", "1440",
        "--daily-sync-time", "10:00")
    assert shop.paused
    ctl("connector", "unpause", "Warehouse/shop")

    management.sources[shop.id]["public"]["orders"].append("card_number")
    management.sources[shop.id]["public"]["refunds"] = ["id"]
    assert management.synced(shop.id) == {"public": {"orders": ["id", "total"]}}
    assert (shop.paused, shop.setup_state) == (False, "connected")
    assert shop.extra == {"sync_frequency": 1440, "daily_sync_time": "10:00"}
    assert management.tests_run == 2


def test_only_the_needed_columns_sync(ctl, fivetran, management):
    fivetran.add("shop")
    management.capture("shop")
    management.node("shop", "public", "orders", "Customer Email").hashed = True
    assert "Customer Email" in ctl("schema", "columns", "shop", "public", "orders").stdout

    result = ctl("schema", "only", "shop", "public", "orders", "Customer Email")
    assert management.synced("shop") == {
        "public": {"orders": ["id", "Customer Email"], "items": ["id", "sku"]}}
    assert management.node("shop", "public", "orders", "Customer Email").hashed
    assert "'id' cannot be excluded: It is a primary key" in result.stderr
    assert "BLOCK_ALL" in result.stderr
    assert "syncs 2 of 4 columns: id, Customer Email" in result.stdout


def test_a_custom_frequency(ctl, fivetran):
    fivetran.add("shop", schedule_type="auto")
    assert "every 1h" in ctl("connector", "modify", "shop", "--sync-frequency", "60").stdout
    assert [r.json for r in fivetran.seen()] == [{"sync_frequency": 60, "run_setup_tests": False}]


def test_a_time_for_the_daily_sync(ctl, fivetran):
    shop = fivetran.add("shop", schedule_type="auto")
    refused = ctl("connector", "modify", "shop", "--daily-sync-time", "03:00", status=2)
    assert "--sync-frequency 1440" in refused.stderr and not writes(fivetran)

    ctl("connector", "modify", "shop", "--sync-frequency", "1440", "--daily-sync-time", "03:00")
    assert shop.extra == {"sync_frequency": 1440, "daily_sync_time": "03:00"}
    result = ctl("connector", "modify", "shop", "--daily-sync-time", "04:00")
    assert "daily at 04:00 UTC" in result.stdout


def test_syncs_only_on_demand(ctl, fivetran, management):
    shop = fivetran.add("shop", schedule_type="auto")
    ctl("connector", "modify", "shop", "--schedule-type", "manual")
    assert (shop.schedule_type, management.tests_run) == ("manual", 0)
    assert "succeeded" in ctl("connector", "sync", "shop", "--wait").stdout
    assert [sync.outcome for sync in shop.syncs] == ["succeeded"]


def test_the_simulator_answers_as_the_definition_says(ctl, fivetran, openapi):
    id = ctl("--json", "connector", "create", "--group", "Warehouse", "--trust-certificates",
             data=POSTGRES).json["id"]
    ctl("connector", "types")
    ctl("connector", "types", "postgres")
    ctl("connector", "approve-certificate", id, data={"hash": "h", "encoded_cert": "Zm9v"})
    ctl("schema", "reload", id)
    ctl("schema", "only", id, "public", "items", "sku")
    ctl("connector", "delete", id, "--yes")
    openapi.check(fivetran.requests)
