from tests.support.reviews import model, model_for, server, shop, waits  # noqa: F401
