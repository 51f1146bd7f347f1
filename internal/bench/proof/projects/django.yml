# The patches are in a clone of piyushhhxyz/vorflux-swe-benchmarks, named vorflux. Each unresolved one that applies is
# followed by the next resolved one, by number, that does. A base is the last release before the issue, or else the one next to it.
# The clone starts empty, from `git init`.
name: django/django
setup: |
  for release in 2.2 3.0 3.1 3.2 4.0 4.1 4.2; do
    git rev-parse -q --verify "refs/tags/$release" && continue
    pip download -q --no-deps --no-binary django -d ../sdists "django==$release"
    git rm -rqf --ignore-unmatch . && tar xzf "../sdists/Django-$release.tar.gz" --strip-components 1 --exclude 'Django-*/docs'
    git add -Af && git -c user.name=proof -c user.email=proof@example.invalid commit -qm "$release" && git tag "$release"
  done
  python3.9 -m venv .venv && .venv/bin/pip -q install asgiref sqlparse pytz pillow
  echo __pycache__ >> .git/info/exclude
gate: PYTHONPATH=. .venv/bin/python tests/runtests.py --parallel 1 -v 2
# Before 4.0, runtests.py takes only dotted names.
select: printf '%s\n' {files} | sed 's,^tests/,,; s,[.]py$,,; s,/,.,g' | PYTHONPATH=. xargs .venv/bin/python tests/runtests.py --parallel 1 -v 2
patches_in: vorflux/evaluation/verified/20250519_vorflux_opus46-code_gpt55h-review/patches
traces_in: vorflux/evaluation/verified/20250519_vorflux_opus46-code_gpt55h-review/trajs
patches:
  - {id: django__django-10999, base: "2.2", tests: utils_tests.test_dateparse}
  - {id: django__django-11066, base: "2.2", resolved: true, tests: contenttypes_tests.test_operations}
  - {id: django__django-11141, base: "2.2", tests: migrations.test_loader}
  - {id: django__django-11163, base: "2.2", resolved: true, tests: model_forms}
  - {id: django__django-13195, base: "3.0", tests: messages_tests.test_cookie sessions_tests responses}
  - {id: django__django-13279, base: "3.1", resolved: true, tests: sessions_tests}
  - {id: django__django-14034, base: "3.2", tests: forms_tests.field_tests.test_multivaluefield}
  - {id: django__django-14053, base: "3.2", resolved: true, tests: staticfiles_tests.test_storage}
  - {id: django__django-14140, base: "3.2", tests: queries.test_q}
  - {id: django__django-14238, base: "3.2", resolved: true, tests: model_fields.test_autofield}
  - {id: django__django-14155, base: "3.2", tests: urlpatterns_reverse}
  - {id: django__django-14349, base: "3.2", resolved: true, tests: validators}
  - {id: django__django-14315, base: "3.2", tests: dbshell}
  - {id: django__django-14351, base: "3.2", resolved: true, tests: queries}
  - {id: django__django-14792, base: "3.2", tests: utils_tests.test_timezone}
  - {id: django__django-14855, base: "3.2", resolved: true, tests: admin_views.tests.ReadonlyTest}
  - {id: django__django-15252, base: "4.0", tests: migrations.test_loader migrations.test_executor}
  - {id: django__django-15268, base: "4.0", resolved: true, tests: migrations.test_optimizer}
  - {id: django__django-16502, base: "4.1", tests: servers.test_basehttp}
  - {id: django__django-16527, base: "4.1", resolved: true, tests: admin_views.test_templatetags}
  - {id: django__django-16667, base: "4.2", tests: forms_tests.widget_tests.test_selectdatewidget}
  - {id: django__django-16801, base: "4.2", resolved: true, tests: model_fields.test_imagefield}
