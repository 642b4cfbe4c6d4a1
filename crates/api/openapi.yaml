openapi: 3.1.0
info:
  title: pgtrawl
  version: "2"
  description: >-
    The corpora, under /api, and the part of Firecrawl's API that pgtrawl offers.
    Every /v2 route is also under /v1, where a map's links are strings
    and the credits are `remaining_credits`. Unknown fields are ignored, and a null is no value. docs/api.md lists the
    options that are refused.
security: [{key: []}]

paths:
  /v2/scrape:
    post:
      summary: Fetch one page
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/PageOptions"}]
              required: [url]
              properties:
                url: {type: string}
      responses:
        "200":
          description: The page
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [success, data]
                properties:
                  success: {const: true}
                  data: {$ref: "#/components/schemas/Document"}
        default: {$ref: "#/components/responses/Refusal"}

  /v2/map:
    post:
      summary: List the URLs that a page and its site's sitemaps name, without fetching them
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/SitemapOptions"}]
              required: [url]
              properties:
                url: {type: string}
                search: {type: string, description: Keep the URLs that hold one of these words}
                includeSubdomains: {type: boolean, default: true}
                ignoreQueryParameters: {type: boolean, default: true}
                limit: {type: integer, minimum: 1, maximum: 100000, default: 5000}
                timeout: {type: integer, minimum: 1, maximum: 300000, default: 60000, description: Milliseconds}
      responses:
        "200":
          description: The URLs
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [success, links]
                properties:
                  success: {const: true}
                  links:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [url]
                      properties:
                        url: {type: string}
        default: {$ref: "#/components/responses/Refusal"}

  /v2/crawl:
    post:
      summary: Start a crawl
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/SitemapOptions"}, {$ref: "#/components/schemas/JobOptions"}]
              required: [url]
              properties:
                url: {type: string}
                limit: {type: integer, minimum: 1, maximum: 100000, default: 10000}
                includePaths: {$ref: "#/components/schemas/Texts", description: Regular expressions}
                excludePaths: {$ref: "#/components/schemas/Texts", description: Regular expressions}
                regexOnFullURL: {type: boolean, default: false}
                maxDiscoveryDepth: {type: integer, minimum: 0, maximum: 10000, description: Links from the start or a sitemap's page}
                maxDepth: {type: integer, minimum: 0, maximum: 10000, description: Segments of a path, deprecated: true}
                crawlEntireDomain: {type: boolean, default: false, description: Otherwise it stays below the start}
                allowBackwardLinks: {type: boolean, default: false, deprecated: true}
                allowSubdomains: {type: boolean, default: false}
                ignoreQueryParameters: {type: boolean, default: false}
                deduplicateSimilarURLs: {type: boolean, default: true}
                scrapeOptions: {$ref: "#/components/schemas/PageOptions"}
      responses:
        "200": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Refusal"}
  /v2/crawl/{id}: {$ref: "#/components/pathItems/Job"}
  /v2/crawl/{id}/errors: {$ref: "#/components/pathItems/JobErrors"}

  /v2/batch/scrape:
    post:
      summary: Start fetching a list of pages
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/PageOptions"}, {$ref: "#/components/schemas/JobOptions"}]
              required: [urls]
              properties:
                urls: {type: array, minItems: 1, maxItems: 1000, items: {type: string}}
                ignoreInvalidURLs: {type: boolean, default: true}
      responses:
        "200": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Refusal"}
  /v2/batch/scrape/{id}: {$ref: "#/components/pathItems/Job"}
  /v2/batch/scrape/{id}/errors: {$ref: "#/components/pathItems/JobErrors"}

  /v2/team/credit-usage:
    get:
      summary: Check a key. Nothing is billed
      responses:
        "200":
          description: The key is right
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [success, data]
                properties:
                  success: {const: true}
                  data:
                    type: object
                    additionalProperties: false
                    required: [remainingCredits]
                    properties:
                      remainingCredits: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}

  /api/corpora/{name}/runs:
    post:
      summary: Run a scheduled corpus now, or after its open run
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The run is due
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [success, corpus]
                properties:
                  success: {const: true}
                  corpus: {type: string}
        default: {$ref: "#/components/responses/Refusal"}

  /api/corpora:
    get:
      summary: List the corpora
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {results: {items: {$ref: "#/components/schemas/Corpus"}}}
        default: {$ref: "#/components/responses/Refusal"}

  /api/corpora/{name}/search:
    get:
      summary: Find the chunks that best match plain words
      parameters:
        - {$ref: "#/components/parameters/Corpus"}
        - {name: q, in: query, required: true, schema: {type: string, maxLength: 1000}}
        - {$ref: "#/components/parameters/Label"}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 10}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 999, default: 0}}
      responses:
        "200":
          description: The best first
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {results: {items: {$ref: "#/components/schemas/Hit"}}}
        default: {$ref: "#/components/responses/Refusal"}

  /api/corpora/{name}/documents:
    get:
      summary: List the documents
      parameters:
        - {$ref: "#/components/parameters/Corpus"}
        - {name: source, in: query, description: A source's line, schema: {type: string}}
        - {$ref: "#/components/parameters/Label"}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 500}}
        - {name: after, in: query, description: As `next` gives it, schema: {type: string}}
      responses:
        "200":
          description: In order of URL
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {results: {items: {$ref: "#/components/schemas/ListedDocument"}}}
        default: {$ref: "#/components/responses/Refusal"}

  /api/corpora/{name}/document:
    get:
      summary: Read one document
      parameters:
        - {$ref: "#/components/parameters/Corpus"}
        - {name: url, in: query, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/Label"}
      responses:
        "200":
          description: Its row of documents.jsonl
          content:
            application/json:
              schema:
                type: object
                required: [url, title, markdown, labels, metadata]
                properties: {url: {type: string}, title: {type: string}, markdown: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}

  /api/corpora/{name}/feed:
    get:
      summary: Read a consumer's batch. Acknowledge it after its last page
      parameters:
        - {$ref: "#/components/parameters/Corpus"}
        - {name: consumer, in: query, required: true, schema: {type: string, maxLength: 500}}
        - {name: chunks, in: query, schema: {type: boolean, default: false}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 500}}
        - {name: after, in: query, description: As `next` gives it, schema: {type: string}}
      responses:
        "200":
          description: A page, which ends early after 4 MiB
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {results: {items: {$ref: "#/components/schemas/Change"}}}
        default: {$ref: "#/components/responses/Refusal"}

  /api/corpora/{name}/feed/ack:
    post:
      summary: Move a consumer's position to the run that its batch named
      parameters: [{$ref: "#/components/parameters/Corpus"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [consumer, run_id]
              properties: {consumer: {type: string}, run_id: {type: [string, "null"], format: uuid}}
      responses:
        "200":
          description: It has moved
          content: {application/json: {schema: {type: object, properties: {success: {const: true}}}}}
        default: {$ref: "#/components/responses/Refusal"}

components:
  securitySchemes:
    key: {type: http, scheme: bearer}

  parameters:
    Id: {name: id, in: path, required: true, schema: {type: string, format: uuid}}
    Corpus: {name: name, in: path, required: true, schema: {type: string}}
    Label:
      name: label
      in: query
      description: NAME=VALUE. Only documents that have every one of these labels count.
      schema: {type: array, items: {type: string}}
    IdempotencyKey:
      name: x-idempotency-key
      in: header
      description: The same request with the same key gives the same id. `Idempotency-Key` is read too.
      schema: {type: string}

  pathItems:
    Job:
      parameters: [{$ref: "#/components/parameters/Id"}]
      get:
        summary: Where it stands, and its pages once their set is verified
        parameters:
          - {name: skip, in: query, description: How many results to pass over, schema: {type: integer, minimum: 0}}
          - {name: limit, in: query, description: The most results on this page, schema: {type: integer, default: 100}}
        responses:
          "200":
            description: The status
            content:
              application/json:
                schema:
                  type: object
                  additionalProperties: false
                  required: [success, status, total, completed, creditsUsed, expiresAt, data]
                  properties:
                    success: {const: true}
                    status: {enum: [scraping, completed, failed, cancelled]}
                    total: {type: integer}
                    completed: {type: integer}
                    creditsUsed: {const: 0}
                    expiresAt: {type: string, format: date-time}
                    data: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Document"}}
                    next: {type: string, format: uri}
                    error: {type: string, description: Why it failed}
                    warning: {type: string}
          default: {$ref: "#/components/responses/Refusal"}
      delete:
        summary: Cancel it
        responses:
          "200":
            description: It is cancelled
            content:
              application/json:
                schema:
                  type: object
                  additionalProperties: false
                  required: [success, status]
                  properties:
                    success: {const: true}
                    status: {const: cancelled}
          default: {$ref: "#/components/responses/Refusal"}
    JobErrors:
      parameters: [{$ref: "#/components/parameters/Id"}]
      get:
        summary: The pages that failed, and those that robots.txt disallows
        responses:
          "200":
            description: Both lists
            content:
              application/json:
                schema:
                  type: object
                  additionalProperties: false
                  required: [success, errors, robotsBlocked]
                  properties:
                    success: {const: true}
                    robotsBlocked: {type: array, items: {type: string}}
                    errors:
                      type: array
                      items:
                        type: object
                        additionalProperties: false
                        required: [id, url, error]
                        properties:
                          id: {type: string}
                          url: {type: string}
                          error: {type: string}
          default: {$ref: "#/components/responses/Refusal"}

  responses:
    Started:
      description: It is in the queue
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [success, id, url]
            properties:
              success: {const: true}
              id: {type: string, format: uuid}
              url: {type: string, format: uri, description: Of its status}
              invalidURLs: {type: array, items: {type: string}}
    Refusal:
      description: Anything but success
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [success, code, error]
            properties:
              success: {const: false}
              error: {type: string}
              code:
                enum: [BAD_REQUEST, NOT_OFFERED, UNAUTHORIZED, FORBIDDEN, PRIVATE_ADDRESS, ROBOTS_DISALLOWED, NOT_FOUND,
                       TIMEOUT, CONFLICT, TOO_LARGE, PAGE_FAILED, BUSY, INTERNAL, UNAVAILABLE]

  schemas:
    Page:
      type: object
      additionalProperties: false
      required: [results, next]
      properties:
        results: {type: array}
        next: {type: [string, "null"], format: uri, description: The next page}
    Labels: {type: object, additionalProperties: {type: string}}
    Corpus:
      type: object
      required: [corpus, published_at]
      properties: {corpus: {type: string}, published_at: {type: [string, "null"], format: date-time}}
    Hit:
      type: object
      description: The columns of the view pgtrawl.chunks, and a score
      required: [score, id, url, link, title, headings, text, labels]
      properties:
        score: {type: number}
        link: {type: string, description: The URL to cite}
        text: {type: string}
        labels: {$ref: "#/components/schemas/Labels"}
    ListedDocument:
      type: object
      required: [url, title, seed, labels, bytes, chunks]
      properties:
        url: {type: string}
        title: {type: [string, "null"]}
        seed: {type: string, description: Its source's line}
        labels: {$ref: "#/components/schemas/Labels"}
        bytes: {type: integer}
        chunks: {type: [integer, "null"]}
    Change:
      type: object
      description: The columns of the view pgtrawl.document_texts or pgtrawl.chunks, and an operation
      required: [op, url, run_id, labels]
      properties:
        op: {enum: [upsert, delete]}
        run_id: {type: string, format: uuid}
        labels: {$ref: "#/components/schemas/Labels"}
    Texts: {type: array, maxItems: 100, items: {type: string, maxLength: 1000}}
    Format: {enum: [markdown, html, rawHtml, links]}
    PageOptions:
      type: object
      properties:
        formats:
          type: array
          default: [markdown]
          items:
            oneOf:
              - {$ref: "#/components/schemas/Format"}
              - {type: object, required: [type], properties: {type: {$ref: "#/components/schemas/Format"}}}
        onlyMainContent: {type: boolean, default: true}
        includeTags: {$ref: "#/components/schemas/Texts", description: CSS selectors of the content}
        excludeTags: {$ref: "#/components/schemas/Texts", description: CSS selectors of what is no part of it}
        timeout: {type: integer, minimum: 1, maximum: 300000, default: 60000, description: Milliseconds}
    SitemapOptions:
      type: object
      properties:
        sitemap: {enum: [include, skip, only], default: include}
        ignoreSitemap: {type: boolean, default: false, deprecated: true}
        sitemapOnly: {type: boolean, default: false, deprecated: true}
    JobOptions:
      type: object
      properties:
        maxConcurrency: {type: integer, minimum: 1, description: The most requests in flight for this call}
        webhook:
          type: object
          required: [url, events]
          properties:
            url: {type: string}
            events: {type: array, minItems: 1, items: {enum: [started, completed, failed]}}
            metadata: {type: object}
    Document:
      type: object
      additionalProperties: false
      required: [metadata]
      properties:
        markdown: {type: string}
        html: {type: string, description: As served}
        rawHtml: {type: string, description: As served}
        links: {type: array, items: {type: string}}
        warning: {type: string, description: Why the Markdown is empty}
        metadata:
          type: object
          additionalProperties: false
          required: [sourceURL, url, title, description, statusCode, contentType, cacheState, sha256]
          properties:
            sourceURL: {type: string, description: "What the caller named, or for a crawl the same as url"}
            url: {type: string, description: Where its redirects ended}
            title: {type: string}
            description: {type: string}
            language: {type: string}
            publishedTime: {type: string}
            modifiedTime: {type: string}
            statusCode: {const: 200}
            contentType: {type: string}
            cacheState: {const: miss}
            sha256: {type: string, description: Of the served bytes}
