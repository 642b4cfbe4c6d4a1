-- The most that `stretch_for` lengthens a turn: from half a second to eight.
create or replace function max_stretch() returns int language sql immutable
return 16;
