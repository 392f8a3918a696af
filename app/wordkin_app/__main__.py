import atexit
import gc
import os
import sys


def run() -> None:
    # Pydantic would look through every installed package for plug-ins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")
    # Imports leave no garbage, and looking for some takes a tenth of a quick command's time.
    gc.disable()
    from wordkin_app.cli.main import COMMANDS, main, typed_in

    if command := COMMANDS.get(typed_in(sys.argv[1:])):
        command.load()
    gc.freeze()
    # By default, every few thousand rows would set off a search through all that is held.
    gc.set_threshold(20_000)
    gc.enable()
    # Nor is garbage worth finding when the process is about to end.
    atexit.register(gc.freeze)
    main()


if __name__ == "__main__":
    run()
