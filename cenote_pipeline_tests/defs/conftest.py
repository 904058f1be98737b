import dagster as dg
import pytest


@pytest.fixture
def instance():
    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance:
        instance.add_dynamic_partitions("cenote_organizations", ["acme"])
        yield instance
