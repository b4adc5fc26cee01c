// What every page does in the browser.
import { keep, keepDrafts } from './drafts.js'
import { helpWithSettings } from './settings.js'

// A memory that is forgotten has no page to stay on, so it goes back to the list that led to it.
const list = document.body.dataset.list ?? history.state?.list ?? sessionStorage.getItem('list') ?? ''
sessionStorage.setItem('list', list)
for (const field of document.getElementsByName('list')) field.value = list

// A notice or a refusal is told once. Going back or reloading shows the page as it is by then.
history.replaceState({ list }, '', document.body.dataset.address + location.hash)
addEventListener('pageshow', ({ persisted }) => persisted && location.reload())

// The second click of a double click may land on the next page, where another button has taken this one's place.
addEventListener('click', event => {
  if (event.detail > 1 && event.target.closest('button')?.type === 'submit') event.preventDefault()
})

function countTicks(form) {
  const count = form.querySelectorAll('[type=checkbox]:checked').length
  const status = form.querySelector('[data-ticked]')
  status.textContent = count ? status.dataset.ticked.replace('{count}', count) : ''
  for (const control of form.querySelectorAll('[data-needs-tick]')) control.disabled = !count
}

function helpWithTicks(form) {
  form.addEventListener('input', () => countTicks(form))
  form.addEventListener('click', ({ target }) => {
    if (!target.dataset.tick) return
    const group = target.closest('[data-group]') ?? form
    for (const box of group.querySelectorAll('[type=checkbox]:enabled')) box.checked = target.dataset.tick === 'all'
    form.dispatchEvent(new Event('input'))
  })
  // Enter on a tick box would press the form's first button.
  form.addEventListener('keydown', event => {
    if (event.key === 'Enter' && event.target.type === 'checkbox') event.preventDefault()
  })
  countTicks(form)
}

keepDrafts()
for (const form of document.forms) {
  if (form.querySelector('[data-ticked]')) helpWithTicks(form)
  if (form.matches('#settings')) helpWithSettings(form)
  if (form.dataset.draft) keep(form)
}
