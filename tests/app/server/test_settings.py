from wordkin_app.server.settings import ServerSettings


def test_binds_to_loopback_by_default():
    assert ServerSettings().url == "http://127.0.0.1:8000"


def test_a_kubernetes_service_link_is_not_a_port(monkeypatch):
    monkeypatch.setenv("WORDKIN_PORT", "tcp://127.0.0.1:80")
    assert ServerSettings().port == 8000


def test_lists_in_the_environment_are_comma_separated(monkeypatch):
    monkeypatch.setenv("WORDKIN_ALLOWED_HOSTS", "[::2], two.test")
    assert ServerSettings().allowed_hosts == ["[::2]", "two.test"]


def test_an_idle_connection_outlasts_a_cloud_balancers_minute():
    assert ServerSettings().keep_alive_seconds > 60
