// Conveniences for the settings form. The server checks everything again.
import { isEdited } from './drafts.js'

function refresh(form) {
  const { route, save, 'personality.mode': mode } = form.elements
  const isManual = [mode.value, mode.dataset.saved].includes('manual')
  for (const trait of form.querySelectorAll('[data-manual]')) {
    trait.disabled = !isManual
    if (!isManual) trait.value = trait.dataset.saved
  }
  for (const row of form.querySelectorAll('.setting')) {
    const control = row.querySelector('[data-saved]')
    const reset = row.querySelector('[data-default]')
    if (reset) reset.disabled = control.disabled || control.value === reset.dataset.default
    row.classList.toggle('edited', isEdited(control))
    row.classList.toggle('unused', 'route' in row.dataset && !row.dataset.route.split(' ').includes(route.value))
  }
  if (save) save.disabled = [...form.querySelectorAll('[data-bad]')].some(control => !isEdited(control))
}

// Filling in a field that the chosen route would clear is choosing that field's route.
function followRoute(form, control) {
  const { route } = form.elements
  const routes = control.closest('[data-route]')?.dataset.route.split(' ') ?? []
  const offered = [...route.options].find(option => option.value === routes[0])
  if (control.value && routes.length === 1 && offered) offered.selected = true
}

export function helpWithSettings(form) {
  // This comes before the draft is kept, so it listens on the way down.
  form.addEventListener('input', ({ target }) => {
    if (target !== form) followRoute(form, target)
    refresh(form)
  }, true)
  form.addEventListener('click', ({ target }) => {
    if (!target.dataset.for) return
    const control = form.elements[target.dataset.for]
    control.value = target.dataset.default
    control.focus()
    control.dispatchEvent(new Event('input', { bubbles: true }))
  })
  refresh(form)
}
