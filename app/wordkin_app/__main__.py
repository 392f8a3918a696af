import gc


def run() -> None:
    # Imports leave no garbage, and looking for some takes a tenth of a quick command's time.
    gc.disable()
    from wordkin_app.cli.main import main

    gc.freeze()
    gc.enable()
    main()


if __name__ == "__main__":
    run()
