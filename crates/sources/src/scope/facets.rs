//! Recognises links that show the list on the same page in another order, or only a part of it.

use pgtrawl_model::WebUrl;

const SORTS: [&str; 12] = [
    "sort",
    "sortby",
    "sort_by",
    "sort-by",
    "sortorder",
    "sort_order",
    "sortdir",
    "order",
    "orderby",
    "order_by",
    "order-by",
    "ordering",
];
const FILTERS: [&str; 4] = ["filter", "facet", "f[", "f%5b"];

/// Whether `link` differs from `page` only in parameters that sort or filter.
pub(crate) fn only_rearranges(page: &WebUrl, link: &WebUrl) -> bool {
    link.query().is_some()
        && link != page
        && link.without_query() == page.without_query()
        && others(link).eq(others(page))
}

fn others(url: &WebUrl) -> impl Iterator<Item = &str> {
    url.query().unwrap_or_default().split(['&', ';']).filter(|pair| !pair.is_empty() && !rearranges(pair))
}

fn rearranges(pair: &str) -> bool {
    let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
    // The columns and orders of a web server's own listing of a folder.
    if matches!((name, value), ("C", "N" | "M" | "S" | "D") | ("O", "A" | "D")) {
        return true;
    }
    let name = name.to_ascii_lowercase();
    // `order=1042` names an order of goods, and `dir=talks` a folder.
    let sorts = SORTS.contains(&&*name) && (name != "order" || value.parse::<u64>().is_err());
    let is_direction = ["asc", "desc"].iter().any(|direction| value.eq_ignore_ascii_case(direction));
    sorts || is_direction || FILTERS.iter().any(|filter| name.starts_with(filter))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_order_of_the_same_list_is_told_from_another_page_of_it() {
        let rearranges = |page: &str, link: &str| {
            let page = WebUrl::parse(&format!("http://a.org/list{page}")).unwrap();
            only_rearranges(&page, &page.join(link).unwrap())
        };
        for (page, link) in [("", "?C=M;O=A"), ("?page=2", "?page=2&sort=name&dir=desc"), ("", "?f%5B0%5D=red")] {
            assert!(rearranges(page, link), "{link}");
        }
        for link in ["?page=2&sort=name", "?order=1042", "?dir=talks", "/other?sort=name"] {
            assert!(!rearranges("", link), "{link}");
        }
    }
}
