from app.learner import answer
from app.reviewer import ProjectSettings
from tests.support.models import Failure
from tests.support.reviews import FIX_URL, the_repeat

QUESTION = "Why can't we log the payment payload?"


def test_an_answer_names_and_cites_its_precedent(server, model, shop):
    def reply(request):
        handle = request.handle("CPU spike")
        return {"answer": f"It spiked the CPU, see [{handle}].", "precedents": [handle]}

    server.script(reply)
    project = ProjectSettings(language="German")
    given = answer(QUESTION, shop, model, change=the_repeat(), thread=["Slow."], project=project)
    assert given.text == "It spiked the CPU, see !12."
    assert [precedent.url for precedent in given.precedents] == [FIX_URL]
    assert all(said in server.requests[0].text for said in ("refunds.js", "Slow.", "German"))


def test_with_no_model_memory_answers(shop):
    assert answer(QUESTION, shop).precedents[0].url == FIX_URL
    assert answer("zqxv wkpj", shop).text == "Memory holds nothing on that."


def test_when_the_model_is_down_the_answer_says_so(server, model, shop):
    server.always = Failure(503)
    given = answer(QUESTION, shop, model)
    assert "HTTP 503" in given.text
    assert given.precedents[0].url == FIX_URL
