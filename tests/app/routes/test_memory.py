import pytest


def test_a_projects_lesson_is_recalled_there_and_in_no_other(service, gitlab, project, recalled):
    other = gitlab.create_project("shop/other", files={"a.txt": "a\n"})
    lesson = {"content": "Invoices are numbered without gaps", "source": "handbook"}
    reply = service.client.post("/learn", params={"project": project.path}, json=lesson).json()
    assert reply["space"] == str(project.id)
    assert [(found["text"], found["source"]) for found in reply["lessons"]] == [(*lesson.values(),)]
    for name in (project.id, project.path, project.path.upper(), None):
        assert recalled("numbered invoices", name) == [lesson["content"]]
    assert recalled("numbered invoices", other.path) == []


def test_a_lesson_with_no_project_is_shared(service, project, recalled):
    reply = service.client.post("/learn", json={"content": "Timestamps are stored in UTC"})
    assert reply.json()["space"] == "shared"
    assert recalled("UTC timestamps", project.id) == ["Timestamps are stored in UTC"]


def test_a_weak_answer_says_so(service):
    service.client.post("/learn", json={"content": "Timestamps are stored in UTC"})
    answer = service.client.post("/recall", json={"query": "kafka consumer timestamps lag"}).json()
    assert [found["match"] for found in answer["results"]] == ["weak"]
    assert answer["context"].startswith(answer["caveat"])
    assert "weak" in answer["caveat"]


def test_asking_about_a_new_project_stores_nothing(service, project, recalled):
    spaces = service.stats()["spaces"]
    assert recalled("zeppelins", project.path) == []
    assert service.stats()["spaces"] == spaces


def test_curls_default_content_type_is_read_as_json(service):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    service.client.post("/learn", content='{"content": "Quotas reset weekly"}', headers=headers)
    reply = service.client.post("/recall", content='{"query": "quotas"}', headers=headers)
    assert "Quotas reset weekly" in reply.json()["context"]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/recall", '{"query": ', 400, "not JSON"),
        ("/recall", '{"query": "café"}'.encode("latin-1"), 400, "UTF-8"),
        ("/recall", "{}", 422, "query"),
        ("/recall", '{"query": "a", "top_k": 0}', 422, "top_k"),
        ("/recall", " " * 2**21, 413, "1 MB"),
        ("/recall?project=no/such", '{"query": "a"}', 404, "no/such"),
        ("/learn?project=", '{"content": "a"}', 422, "project"),
        ("/learn", '{"content": "  "}', 422, "text"),
        ("/learn", '{"content": "\\ud800"}', 422, "content"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_its_cause(service, path, body, status, cause):
    reply = service.client.post(path, content=body)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]
