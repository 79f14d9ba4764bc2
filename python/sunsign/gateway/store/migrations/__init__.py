"""Scripts that each lead to the next version of the schema.

A script describes its tables itself, since sunsign.gateway.store.schema moves on.
"""

import sqlalchemy as sa
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext

from . import v2_readings, v3_waiting, v4_values


def upgrade(connection: sa.Connection, version: int) -> None:
    """Run every script after `version`, within the caller's transaction."""
    with Operations.context(MigrationContext.configure(connection)):
        for script in (v2_readings, v3_waiting, v4_values)[version - 1 :]:
            script.upgrade()
