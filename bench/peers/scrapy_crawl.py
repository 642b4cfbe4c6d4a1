"""Crawls each URL on the command line with Scrapy, four requests at a time for each host, and stores nothing."""

import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor

LINKS = LinkExtractor()


class Sites(Spider):
    name = "sites"
    start_urls = sys.argv[1:]
    allowed_domains = tuple(str(urlsplit(url).hostname) for url in start_urls)

    def parse(self, response: Response, **_: Any) -> Iterator[Request]:
        if isinstance(response, HtmlResponse):
            yield from (Request(link.url) for link in LINKS.extract_links(response))


def main() -> None:
    process = CrawlerProcess(
        {
            "TWISTED_REACTOR": "twisted.internet.epollreactor.EPollReactor",
            "CONCURRENT_REQUESTS": 16,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
            "DOWNLOAD_DELAY": 0,
            "ROBOTSTXT_OBEY": True,
            "TELNETCONSOLE_ENABLED": False,
            "LOG_LEVEL": "ERROR",
        }
    )
    process.crawl(Sites)
    process.start()


if __name__ == "__main__":
    main()
