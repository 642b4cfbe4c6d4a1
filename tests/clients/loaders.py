"""LangChain's loader and LlamaIndex's reader against pgtrawl. The arguments and the site are those of sdk.py."""

import importlib.metadata
import importlib.util
import sys

from langchain_firecrawl import FirecrawlLoader

api, key, site = sys.argv[1:]


def llama_index_reader():
    """Its package imports every other web reader too, with browsers that are not installed here."""
    package = importlib.metadata.distribution("llama-index-readers-web")
    path = package.locate_file("llama_index/readers/web/firecrawl_web/base.py")
    spec = importlib.util.spec_from_file_location("firecrawl_web", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.FireCrawlWebReader


def langchain(url, mode, **params):
    loader = FirecrawlLoader(url, api_key=key, api_url=api, mode=mode, params=params)
    return [(document.page_content.splitlines()[-1], document.metadata) for document in loader.load()]


def llama_index(url, mode, **params):
    reader = llama_index_reader()(api_key=key, api_url=api, mode=mode, params=params)
    return [(document.text.splitlines()[-1], document.metadata) for document in reader.load_data(url=url)]


for load in (langchain, llama_index):
    [(text, metadata)] = load(f"{site}/1", "scrape")
    assert text == "About page 1." and metadata["source_url"] == f"{site}/1", (text, metadata)
    pages = load(f"{site}/0", "crawl", limit=3, crawl_entire_domain=True)
    assert [text for text, _ in pages] == [f"About page {number}." for number in range(3)], pages
    assert len(load(site, "map", limit=7)) == 7
