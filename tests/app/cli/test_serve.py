import inspect
import socket
import subprocess
import sys

from wordkin_app.cli.options import with_flags
from wordkin_app.cli.serve import serve
from wordkin_app.server.settings import ServerSettings


def test_several_workers_serve_with_a_key_from_the_environment(running, model_folder):
    environment = {"WORDKIN_API_KEY": "secret", "WORDKIN_PORT": "tcp://127.0.0.1:80"}
    with running("serve", model_folder, "--workers", 2, **environment) as client:
        assert client.get("/v1/neighbors?word=sea").status_code == 401
        headers = {"authorization": "Bearer secret", "connection": "close"}
        assert {client.get("/v1/neighbors?word=sea", headers=headers).status_code for _ in range(20)} == {200}


def test_health_follows_the_server(cli, running, model_folder):
    with running("serve", model_folder) as client:
        assert cli("health", "--port", client.base_url.port).status == 0
    assert "No healthy server" in cli("health", "--port", client.base_url.port).err


def test_serving_never_loads_the_compiler():
    code = "import sys, wordkin_app.cli.main, wordkin_app.server.app;"
    code += "print({'numba', 'llvmlite', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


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


def test_every_setting_but_the_keys_is_a_flag():
    flags = set(inspect.signature(with_flags(serve)).parameters)
    assert ServerSettings.model_fields.keys() - flags == {"api_key", "read_write_keys", "read_only_keys"}


def test_the_store_is_named_at_start(running, model_folder, capfd):
    with running("serve", model_folder):
        assert f"{model_folder}.collections.db" in capfd.readouterr().out


def test_a_flag_reaches_the_worker_and_a_silent_connection_is_closed(running, model_folder):
    with (
        running("serve", model_folder, "--keep-alive-seconds", 1) as client,
        socket.create_connection((client.base_url.host, client.base_url.port), timeout=30) as silent,
    ):
        assert silent.recv(1) == b""


def test_the_parent_of_the_workers_does_without_fastapi():
    code = "import sys, wordkin_app.cli.main, wordkin_app.server.launch, wordkin_app.server.catalog;"
    code += "print('fastapi' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
