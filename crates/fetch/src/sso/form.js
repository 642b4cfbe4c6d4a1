// Describes the login form on this page. Given `typing`, fills and submits it too, but only if it is still the form
// that `typing.form` describes: between the two calls the page may have changed, or become another site's.
({ selectors, typing, hasBegun }) => {
    if (typing && new URL(typing.form.url).origin !== location.origin) return null;
    const SUBMITTED = 'data-pgtrawl-submitted';
    const USERNAMES = ['[autocomplete~=username]', '#username', '[name=username]', '[name=j_username]', '[name=user]',
        '[name=login]', '[name=loginfmt]', '[name=identifier]', '[type=email]'].map(name => `input${name}`);
    const isUsable = element => !element.disabled && !element.readOnly && element.getAttribute('aria-hidden') !== 'true'
        && element.checkVisibility({ visibilityProperty: true });
    const all = (selector, root = document) => [...root.querySelectorAll(selector)].filter(isUsable);
    const first = (choices, root) => choices.flatMap(selector => all(selector, root))[0];

    const page = { url: location.href, action: location.href, stage: 'none' };
    try {
        Object.values(selectors).filter(Boolean).forEach(selector => document.querySelector(selector));
    } catch {
        return { ...page, stage: 'bad-selector' };
    }
    if (document.readyState !== 'complete') return { ...page, stage: 'loading' };

    // Alone on its page, a field with a vague name is a code's too.
    const CODE = /(^|[^a-z])([th]?otp|otc|mfa|2fa|one.?time)|(verification|security|auth|sms).?code/i;
    const fields = all('input:not([type=hidden], [type=submit], [type=button], [type=checkbox], [type=radio])');
    const isCode = input => !input.hasAttribute(SUBMITTED) && (CODE.test(`${input.autocomplete} ${input.name} ${input.id}`)
        || (fields.length === 1 && /^(code|passcode|token)$/i.test(input.name)));
    if (hasBegun && fields.some(isCode)) return { ...page, stage: 'code' };

    // A form with several passwords, or a new one, changes a password or opens an account.
    const passwords = all(selectors.password ?? 'input[type=password]');
    if (passwords.length > 1 || passwords[0]?.autocomplete === 'new-password') return page;
    const [password] = passwords;
    const names = selectors.username ? [selectors.username]
        : [...USERNAMES, ...password?.form ? ['input[type=text], input:not([type])'] : []];
    const username = first(names, password?.form ?? document);
    const field = password ?? username;
    if (!field) return page;

    const buttons = ['#kc-login', 'button[type=submit], input[type=submit]', 'button:not([type])'];
    const button = selectors.submit ? first([selectors.submit]) : first(buttons, field.form ?? document);
    const action = button?.getAttribute('formaction') ?? field.form?.getAttribute('action');
    const nameStage = selectors.username || field.matches(USERNAMES[0]) ? 'username' : 'perhaps-username';
    const form = {
        ...page,
        action: action && !action.startsWith('javascript:') ? new URL(action, document.baseURI).href : location.href,
        stage: field.hasAttribute(SUBMITTED) ? 'submitted' : password ? 'password' : nameStage,
    };
    if (!typing) return form;
    if (form.stage !== typing.form.stage || form.action !== typing.form.action) return null;

    for (const [input, text] of [[username, typing.username], [password, typing.password]]) {
        if (!input) continue;
        input.focus();
        input.value = text;
        for (const name of ['input', 'change']) input.dispatchEvent(new Event(name, { bubbles: true }));
    }
    field.setAttribute(SUBMITTED, '');
    // A moment later, when the page's scripts have enabled their button.
    setTimeout(() => {
        const pressed = button ?? first(selectors.submit ? [selectors.submit] : buttons, field.form ?? document);
        pressed ? pressed.click() : field.form?.requestSubmit();
    }, 50);
    return form;
}
