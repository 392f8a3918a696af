import re
import socket

from wordkin_app.server.settings import ServerSettings


def test_a_taken_port_names_the_option(cli, model_folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("serve", model_folder, "--port", taken.getsockname()[1])
    assert run.status == 1
    assert "Choose another --port" in run.err


def test_refuses_the_open_network_without_a_key(cli, model_folder):
    assert "--no-auth" in cli("serve", model_folder, "--host", "0.0.0.0").err


def test_a_bad_variable_is_named(cli, model_folder, monkeypatch):
    monkeypatch.setenv("WORDKIN_WORKERS", "many")
    assert "WORDKIN_WORKERS must be a valid integer" in cli("serve", model_folder).err


def test_health_follows_the_server(cli, serving):
    with serving() as served:
        port = served.url.rpartition(":")[2]
        assert cli("health", "--port", port).status == 0
    assert "No healthy server" in cli("health", "--port", port).err


def test_every_setting_but_the_keys_is_a_flag(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    flags = {flag.replace("-", "_") for flag in re.findall(r"--([\w-]+)", cli("serve", "--help").out)}
    assert ServerSettings.model_fields.keys() - flags == {"models", "api_key", "read_write_keys", "read_only_keys"}
