"""firecrawl-py against pgtrawl: sdk.py API KEY SITE. The site's pages are /0 to /119, and /sitemap.xml lists them."""

import sys

from firecrawl import Firecrawl

api, key, site = sys.argv[1:]
client = Firecrawl(api_key=key, api_url=api)
everything = sorted(f"{site}/{number}" for number in range(120))


def status_of(call):
    try:
        call()
    except Exception as error:
        return error.status_code
    raise AssertionError("it was not refused")


page = client.scrape(f"{site}/1", formats=["markdown", "links", "raw_html"])
assert page.markdown.splitlines()[-1] == "About page 1." and page.metadata.title == "page 1", page
assert f"{site}/11" in page.links and page.raw_html.startswith("<!doctype html>"), page

crawl = client.crawl(f"{site}/0", crawl_entire_domain=True, poll_interval=0.1)
assert crawl.status == "completed" and crawl.total == 120, crawl
assert [page.metadata.source_url for page in crawl.data] == everything
assert client.get_crawl_errors(client.start_crawl(f"{site}/0", limit=1).id).errors == []

batch = client.batch_scrape([f"{site}/2", f"{site}/3"], formats=["markdown"], poll_interval=0.1)
assert [page.markdown.splitlines()[-1] for page in batch.data] == ["About page 2.", "About page 3."], batch

assert sorted(link.url for link in client.map(site, sitemap="only").links) == everything
assert client.cancel_crawl(client.start_crawl(f"{site}/slow").id)
assert client.get_credit_usage().remaining_credits > 0

assert client.v1.scrape_url(f"{site}/4").markdown.splitlines()[-1] == "About page 4."
old = client.v1.crawl_url(f"{site}/0", allow_backward_links=True, ignore_sitemap=True, limit=3, poll_interval=1)
assert [page.metadata["sourceURL"] for page in old.data] == [f"{site}/{number}" for number in range(3)], old
assert sorted(client.v1.map_url(site, sitemap_only=True).links) == everything

assert status_of(lambda: client.search("tides")) == 400
assert status_of(lambda: Firecrawl(api_key="wrong", api_url=api).scrape(f"{site}/1")) == 401
