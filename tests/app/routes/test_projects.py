CART = {"cart.js": "export const cart = [];\n"}


def test_a_held_review_is_posted_only_when_released(service, project):
    project.commit({".precedent.yml": "mode: approve\n"}, "Hold reviews")
    released, discarded = (project.open(title, CART) for title in ("Add a cart", "Add a trolley"))
    for request in (released, discarded):
        service.send(request.event.payload)
    service.settle()
    held = f"/projects/{project.id}/held"
    assert {review["iid"] for review in service.client.get(held).json()} == {1, 2}
    assert released.notes == []

    assert service.client.post(f"{held}/{released.iid}/release").status_code == 202
    assert service.client.delete(f"{held}/{discarded.iid}").status_code == 204
    service.settle()
    assert (len(released.comments), discarded.notes) == (1, [])
    assert service.client.get(held).json() == []
    assert service.client.post(f"{held}/{discarded.iid}/release").status_code == 404


def test_a_warm_start_learns_the_projects_code(service, project, recalled):
    project.commit({"tax.py": 'def levy():\n    """Compute the harbour tariff."""\n'}, "Add a tax")
    assert service.client.post(f"/projects/{project.id}/warm-start").status_code == 202
    service.settle()
    assert any("tariff" in text for text in recalled("harbour tariff", project.id))
