import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import Mock

import pytest
from django.db import IntegrityError, OperationalError
from django.db.utils import ConnectionHandler

from opensolve import environment
from opensolve.db.sqlite.base import Writers, close_idle, pooling_connections


@pytest.fixture
def connect(tmp_path, django_db_blocker):
    def connect(**options):
        settings = environment.database("", tmp_path)
        settings["OPTIONS"] |= options
        return ConnectionHandler({"default": settings})["default"]

    with django_db_blocker.unblock(), pooling_connections():
        with closing(connect()) as first:
            first.cursor().execute("CREATE TABLE notes (text UNIQUE)")
        yield connect


def add(connection, text):
    connection.cursor().execute("INSERT INTO notes VALUES (%s)", [text])


def notes(connection):
    return [text for (text,) in connection.cursor().execute("SELECT text FROM notes").fetchall()]


def begin(connection):
    connection.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)


def test_writers_of_one_process_never_meet_at_sqlites_own_lock(connect):
    def write(number):
        with closing(connect(init_command="")) as connection:
            connection.cursor().execute("PRAGMA busy_timeout = 0")
            begin(connection)
            add(connection, f"a{number}")
            connection.commit()
            connection.set_autocommit(True)
            add(connection, f"b{number}")

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(write, range(300)))
    with closing(connect()) as connection:
        assert len(notes(connection)) == 600


@pytest.mark.parametrize(("ending", "kept"), [("commit", ["a"]), ("rollback", []), ("close", [])])
def test_however_a_transaction_ends_the_next_writer_gets_its_turn(connect, ending, kept):
    with closing(connect()) as first, closing(connect(timeout=0.05)) as second:
        begin(first)
        add(first, "a")
        with pytest.raises(OperationalError, match="locked"):
            add(second, "b")
        getattr(first, ending)()
        add(second, "b")
        with pytest.raises(IntegrityError):
            add(second, "b")
        add(first, "c")
        assert notes(first) == [*kept, "b", "c"]


def test_a_connection_is_used_again_and_sees_the_present_though_it_was_left_half_read(connect):
    with closing(connect()) as writer:
        for text in "abc":
            add(writer, text)
        with closing(connect()) as reader:
            cursor = reader.cursor().execute("SELECT text FROM notes")
            cursor.fetchone()
            used = reader.connection
        add(writer, "d")
        with closing(connect()) as reader:
            assert (notes(reader), reader.connection) == (list("abcd"), used)


def test_closing_the_idle_connections_empties_the_write_ahead_log(connect, tmp_path):
    with closing(connect()) as connection:
        add(connection, "a")
        used = connection.connection
    assert (tmp_path / "opensolve.sqlite3-wal").exists()
    close_idle()
    assert not (tmp_path / "opensolve.sqlite3-wal").exists()
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        used.execute("SELECT 1")


def test_a_writer_waits_past_the_timeout_while_the_queue_moves():
    writers = Writers()
    writers._lock = Mock()

    def others_take_turns(timeout):
        writers.leave()
        return writers._lock.acquire.call_count == 3

    writers._lock.acquire.side_effect = others_take_turns
    writers.wait(20)
    assert writers._lock.acquire.call_count == 3
