//! Which parts of a page are its content, and which are furniture.
//!
//! Everything is content until there is evidence against it, since a lost instruction is worse than a kept menu.

mod body;
mod genre;
mod landmarks;
mod named;
mod scope;
mod signs;
mod teasers;
mod thread;
mod vocabulary;
mod volume;

use super::dom::tree::Node;
use super::view::View;
pub(super) use genre::Genre;
use scope::Scope;

/// The part of `page` that holds its content, and `view` less the furniture in that part.
pub(super) fn find<'a>(page: Node<'a>, view: View, title: &str, genre: Genre) -> (Node<'a>, View) {
    let mut scope = Scope::new(page, view, title);
    landmarks::omit(&mut scope);
    landmarks::omit_comments(&mut scope, genre);
    let posts = thread::posts(&scope, genre == Genre::Thread);
    if posts.is_some() || genre == Genre::Thread {
        thread::omit_signatures(&mut scope);
    }
    named::omit(&mut scope, title, genre.is_article() && posts.is_none());
    body::omit_masthead(&mut scope);
    teasers::omit(&mut scope);
    match posts {
        Some(posts) => thread::omit_around(&mut scope, posts),
        None => body::omit_surroundings(&mut scope, genre),
    }
    (scope.root, scope.view)
}
