use super::*;

#[test]
fn each_tab_stands_before_its_panel() {
    for html in [
        "<div role=tablist><button role=tab aria-controls=a>A</button><button role=tab aria-controls=b>B</button></div>\
         <div id=a>one</div><div id=b hidden>two</div>",
        "<nav><ul class=nav-tabs><li><a href=#a>A</a><li><a href=#b>B</a></ul></nav>\
         <div><div id=a>one</div><div id=b style=display:none>two</div></div>",
        "<ul role=tablist><li role=tab>A<li role=tab>B</ul><div><div role=tabpanel>one</div><div role=tabpanel hidden>two</div></div>",
        "<div class=tabs><input><label>A</label><input><label>B</label></div><div class=blocks><div>one</div><div>two</div></div>",
    ] {
        assert_eq!(markdown(html), "**A**\n\none\n\n**B**\n\ntwo", "{html}");
    }
    let alternating =
        "<div class=tab-set><input><label>A</label><div>one</div><input><label>B</label><div>two</div></div>";
    assert_eq!(markdown(alternating), "A\n\none\n\nB\n\ntwo");
}

#[test]
fn what_a_click_opens_is_kept_with_its_label() {
    for html in [
        "<button aria-controls=x>Price</button><div id=x hidden>Free.</div>",
        "<button class=accordion>Price</button><div style='display: none'>Free.</div>",
        "<div onclick=open()>Price</div><div style='display:none'>Free.</div>",
        "<div class=faq><div>Price</div><p aria-hidden=true>Free.</p></div>",
    ] {
        assert_eq!(markdown(html), "Price\n\nFree.", "{html}");
    }
    assert_eq!(
        markdown("<p>Press <button>Save</button> twice.</p><hr><div hidden>Saved</div><button>Share</button>"),
        "Press Save twice."
    );
}

#[test]
fn text_for_readers_without_scripts_is_kept_but_not_the_plea_to_turn_them_on() {
    assert_eq!(
        markdown("<noscript>Please enable JavaScript.</noscript><noscript><table><td><b>Text</noscript>"),
        "**Text**"
    );
}

#[test]
fn streamed_parts_take_their_places() {
    let html = "<main>a<!--$?--><template id=B:0></template><p>Loading</p><!--/$--><p>d</main>\
        <div hidden id=S:0><p>b</p><template id=P:1></template></div><div hidden id=S:1><p>c</div>";
    assert_eq!(markdown(html), "a\n\nb\n\nc\n\nd");
}

#[test]
fn a_long_chain_of_streamed_parts_loses_no_text() {
    let part = |n| format!("<div hidden id=S:{n}><div><template id=P:{}></template></div> w{n} </div>", n + 1);
    let html = format!("<p><template id=P:0></template></p>{}", (0..3000).map(part).collect::<String>());
    assert_eq!(markdown(&html).split_whitespace().count(), 3000);
}

#[test]
fn a_shadow_root_shows_its_hosts_children_in_its_slots() {
    let html = "<x-card><template shadowrootmode=open><h2><slot name=title>Untitled</slot></h2><slot></slot><p>End</template>\
        Body<span slot=title>Title</span></x-card>";
    assert_eq!(markdown(html), "## Title\n\nBody\n\nEnd");
}

#[test]
fn a_button_in_a_heading_is_its_text_unless_it_copies_that() {
    assert_eq!(
        markdown("<h2>Vec<button>Copy path</button></h2><h2><button>Copy a file</button></h2>"),
        "## Vec\n\n## Copy a file"
    );
}

#[test]
fn a_table_of_divs_with_roles_is_a_table() {
    let row = |role, a, b| format!("<div role=row><div role={role}><p>{a}</div><span role={role}>{b}</span></div>");
    let html = format!("<div role=table>{}{}</div>", row("columnheader", "Plan", "Seats"), row("cell", "Team", "50"));
    assert_eq!(markdown(&html), "| Plan | Seats |\n| --- | --- |\n| Team | 50 |");
}

#[test]
fn the_text_after_an_empty_script_of_xhtml_is_read() {
    assert_eq!(
        markdown("<html><head><script src='a.js'/></head><body><p>Still here.</p></body></html>"),
        "Still here."
    );
}
